import { command, parseNumber } from "../command.ts";
import { type DraftFlags, draft, withDraftOptions } from "../draft.ts";

export const dream = withDraftOptions(
  command({
    name: "dream",
    examples: ["holdfast dream triage", 'holdfast dream triage --days 7 --instructions "Look for refund rules"'],
  }),
)
  .argument("<agent>")
  .option("--days <count>", "how far back to read the journal and runs (default: 30)", parseNumber)
  .action((agent: string, options: DraftFlags & { days?: number }) =>
    draft(options, (client, { body, signal }) =>
      client.request("POST /v1/agents/{agent}/dreams", {
        params: { agent },
        body: { ...body, days: options.days },
        signal,
      }),
    ),
  );
