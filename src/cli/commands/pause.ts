import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const pause = command({
  name: "pause",
  examples: ["holdfast pause triage", "holdfast pause"],
})
  .argument("[agent]", "an agent (default: the whole fleet)")
  .action(async (agent: string | undefined, options: JsonOption) => {
    const client = connect();
    const reply =
      agent === undefined
        ? await client.request("POST /v1/pause")
        : await client.request("POST /v1/agents/{agent}/pause", { params: { agent } });
    show(
      options,
      reply,
      () => `Paused ${agent ?? "the fleet"}. \`holdfast resume${agent ? ` ${agent}` : ""}\` resumes it.`,
    );
  });
