import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP } from "../follow-run.ts";
import { showRun } from "../show-run.ts";

export const retry = command({
  name: "retry",
  examples: ["holdfast runs --status failed", "holdfast retry RUN_ID"],
})
  .argument("<id>", "the run")
  .option("--no-stream", "print only the final answer: no earlier turns, no discarded text")
  .addHelpText("after", EXIT_CODES_HELP)
  .action(async (id: string, { json, stream }: JsonOption & { stream: boolean }) => {
    const client = connect();
    await showRun({ client, start: (signal) => client.retry(id, { signal }), json, stream });
  });
