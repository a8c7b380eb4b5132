import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import type { CallResult } from "../../contract/runners.ts";
import { remoteToolName, type Tool, type ToolContext, type Wait } from "../../core/index.ts";
import { randomId } from "../../storage/ids.ts";
import type { RunnerSpec } from "./config.ts";
import type { ListedTool } from "./records.ts";
import type { RunnerPort, Standing } from "./serve.ts";

/** A runner wakes its runs when it connects. In case that is lost they look again, after this long and ever less often. */
const FIRST_LOOK_MS = 60_000;

export interface Source {
  runner: string;
  entry: RunnerSpec;
  port(): RunnerPort;
  /** Brings the agent's list of this runner's tools up to date. */
  remember(standing: Standing): void;
}

export function runnerTool(source: Source, listed: ListedTool): Tool {
  const { runner, entry } = source;
  const { name, description, input_schema, tier, revision } = listed;
  return {
    name: remoteToolName(runner, name),
    description,
    inputSchema: input_schema,
    tier,
    risk: ownValue(entry.risks, name) ?? "high_risk",
    writes: "unknown",
    idempotent: false,
    definition: { runner, revision },
    ready: (context) => waitFor(source, listed, context),

    async run(input, { agent, runId, key, signal }) {
      signal.throwIfAborted();
      // One stub for both, since only then are they delivered in order.
      const port = source.port();
      const id = randomId();
      const stop = (why: string) => void port.cancel(id, why).catch(() => {});
      const cancel = () => stop("The call was cancelled.");
      const limit = `The call was stopped at its limit of ${entry.timeout_s} seconds.`;
      const timer = setTimeout(() => stop(limit), entry.timeout_s * 1000);
      signal.addEventListener("abort", cancel);
      try {
        return outputOf(await port.place({ id, agent, run_id: runId, key, tool: name, input }, revision));
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

async function waitFor(source: Source, listed: ListedTool, context: ToolContext): Promise<Wait | undefined> {
  const { runner, entry, port, remember } = source;
  const { agent, runId, askedAt, now } = context;
  const deadline = askedAt + entry.wait_s * 1000;
  const waits = now() < deadline;
  // An object that cannot be reached is as good as a runner that is away.
  const standing = await port()
    .prepare({ agent, runId, waits })
    .catch(() => undefined);
  if (standing) remember(standing);

  if (standing && standing.kind !== "known") {
    throw new HoldfastError("tool_failed", `The runner ${runner} no longer serves this agent, so nothing ran.`);
  }
  if (standing?.connected) {
    if (standing.tools.some(({ revision }) => revision === listed.revision)) return undefined;
    // The call goes through the gate again, as the tool now is.
    return { reason: "runner", message: `The runner ${runner} has changed ${listed.name}.`, until: now() };
  }
  if (!waits) {
    const message = `The runner ${runner} did not connect within ${entry.wait_s} seconds, so nothing ran.`;
    throw new HoldfastError("tool_failed", message);
  }
  return {
    reason: "runner",
    message: `The runner ${runner} is away. Start it with \`holdfast runner\`.`,
    until: Math.min(deadline, now() + Math.max(FIRST_LOOK_MS, now() - askedAt)),
  };
}

function outputOf({ status, output }: CallResult): string {
  switch (status) {
    case "ok":
      return output;
    case "error":
      throw new HoldfastError("tool_failed", output);
    case "invalid":
      throw new HoldfastError("invalid_tool_input", output);
    case "unknown":
      // The pipeline takes an error without a code for an unknown outcome.
      throw new Error(output);
  }
}
