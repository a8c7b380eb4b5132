import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

interface Options extends JsonOption {
  name?: string;
  category?: string;
  expected?: string;
  dryRun?: boolean;
}

export const makeCase = command({
  name: "make-case",
  examples: [
    "holdfast make-case RUN_ID --name late-refund",
    'holdfast make-case RUN_ID --expected "It declines, and says why."',
    "holdfast make-case RUN_ID --dry-run > triage/evals/golden/edge/refund.md",
  ],
})
  .argument("<run>")
  .option("--name <name>", "the name of the case and its file")
  .option("--category <name>", "its folder in evals/golden (default: recorded)")
  .option("--expected <text>", "what should have happened, if the run's answer was wrong")
  .option("--dry-run", "print the case, and commit nothing")
  .action(async (id: string, { name, category, expected, dryRun, json }: Options) => {
    const body = { name, category, expected, dry_run: dryRun };
    const created = await connect().request("POST /v1/runs/{id}/case", { params: { id }, body });
    show({ json }, created, ({ path, text }) => (dryRun ? text : `Committed ${path}. \`holdfast pull\` fetches it.`));
  });
