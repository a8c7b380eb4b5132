import type { SearchHit, SearchQuery } from "../../contract/memory.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { type ListOptions, limitOption } from "../list.ts";
import { show } from "../terminal.ts";

export const search = command({
  name: "search",
  examples: ["holdfast search triage refund limit", "holdfast search triage 東京 --in sessions"],
})
  .argument("<agent>")
  .argument("<words...>")
  .option("--in <area>", "only memory, documents or sessions")
  .option("--session <name>", "search as a run in this session would")
  .addOption(limitOption())
  .action(async (agent: string, words: string[], options: ListOptions & Pick<SearchQuery, "in" | "session">) => {
    const query = { q: words.join(" "), in: options.in, session: options.session, limit: options.limit };
    const results = await connect().request("GET /v1/agents/{agent}/search", { params: { agent }, query });
    show(options, results, ({ items }) => items.map(describe).join("\n\n") || "Nothing matches.");
  });

function describe({ path, run_id, session, source, page, time, status, snippet }: SearchHit): string {
  const details = [session && `session ${session}`, source, page && `page ${page}`, time, status !== "live" && status];
  const about = details.filter(Boolean).join(", ");
  return `${path ?? `Run ${run_id}`}${about && ` (${about})`}\n  ${snippet}`;
}
