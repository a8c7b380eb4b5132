import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const steer = command({
  name: "steer",
  examples: ['holdfast steer RUN_ID "Leave the closed tickets out."'],
})
  .argument("<id>", "the run")
  .argument("<input>", "the message")
  .action(async (id: string, input: string, options: JsonOption) => {
    const run = await connect().request("POST /v1/runs/{id}/messages", { params: { id }, body: { input } });
    show(options, run, () => `${id} will receive it at its next step.`);
  });
