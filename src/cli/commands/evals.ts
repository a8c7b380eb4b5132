import type { EvalSummary } from "../../contract/evals.ts";
import { command } from "../command.ts";
import { dollars, formatScore, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";

export const evals = command({
  name: "evals",
  examples: ["holdfast evals triage"],
})
  .argument("<agent>")
  .addOption(limitOption())
  .action((agent: string, options: ListOptions) =>
    showList<EvalSummary>({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/evals", { params: { agent }, query }),
      cells: {
        WHEN: ({ created_at }) => time(created_at),
        COMMIT: ({ commit }) => commit ?? "a folder",
        PASSED: ({ passed, cases }) => `${passed}/${cases}`,
        SCORE: ({ mean_score }) => formatScore(mean_score),
        COST: ({ cost_usd }) => dollars(cost_usd),
        ID: ({ id }) => id,
      },
      whenEmpty: `No evals yet. Run \`holdfast eval ${agent}\`.`,
    }),
  );
