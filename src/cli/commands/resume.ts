import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const resume = command({
  name: "resume",
  examples: ["holdfast resume triage", "holdfast resume"],
})
  .argument("[agent]", "an agent (default: the whole fleet)")
  .action(async (agent: string | undefined, options: JsonOption) => {
    const client = connect();
    const reply =
      agent === undefined
        ? await client.request("POST /v1/resume")
        : await client.request("POST /v1/agents/{agent}/resume", { params: { agent } });
    show(options, reply, () => `Resumed ${agent ?? "the fleet"}.`);
  });
