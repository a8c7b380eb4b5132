import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const cancel = command({
  name: "cancel",
  examples: ["holdfast runs --status running", "holdfast cancel RUN_ID"],
})
  .argument("<id>", "the run")
  .action(async (id: string, options: JsonOption) => {
    const run = await connect().request("POST /v1/runs/{id}/cancel", { params: { id } });
    show(options, run, ({ status, ended_at }) => {
      if (ended_at === null) return `Cancelling ${id}.`;
      return status === "cancelled" ? `Cancelled ${id}.` : `${id} had already ended: ${status}.`;
    });
  });
