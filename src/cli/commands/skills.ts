import type { Skill } from "../../contract/learning.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { type DraftFlags, draft, withDraftOptions } from "../draft.ts";
import { count, excerpt, time } from "../format.ts";
import { showList } from "../list.ts";

const list = command({
  name: "list",
  description: "List an agent's skills, with their usage",
  examples: ["holdfast skills triage"],
})
  .argument("<agent>")
  .action(async (agent: string, options: JsonOption) => {
    await showList<Skill>({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/skills", { params: { agent }, query }),
      cells: {
        NAME: ({ name }) => name,
        VERSION: ({ version }) => version ?? "-",
        LOADED: ({ loaded }) => count(loaded),
        TRIGGERED: ({ triggered }) => count(triggered),
        "LAST USED": ({ last_used_at }) => (last_used_at ? time(last_used_at) : "never"),
        TRIGGERS: ({ triggers }) => excerpt(triggers.join(", ")),
      },
      whenEmpty: `${agent} has no skills. Add skills/NAME/SKILL.md to its folder.`,
    });
  });

const distill = withDraftOptions(
  command({
    name: "distill",
    description: "Propose a skill from a run that went well",
    examples: ["holdfast skills distill RUN"],
  }),
)
  .argument("<run>")
  .action((id: string, options: DraftFlags) =>
    draft(options, (client, request) => client.request("POST /v1/runs/{id}/distill", { params: { id }, ...request })),
  );

export const skills = commandGroup({
  name: "skills",
  examples: ["holdfast skills triage", "holdfast skills distill RUN"],
  defaultCommand: list,
  subcommands: [distill],
});
