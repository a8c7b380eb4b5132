import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import type { CallResult } from "../../contract/runners.ts";
import { type Remote, remoteToolName, type Tool, type ToolContext, type Wait } from "../../core/index.ts";
import { randomId } from "../../storage/ids.ts";
import type { RunnerSpec } from "./config.ts";
import type { ListedTool } from "./records.ts";
import type { RunnerObject, Standing } from "./runner-object.ts";

/** A runner wakes its runs when it connects. In case that call is lost, they poll after this long, with backoff. */
const FIRST_POLL_MS = 60_000;

export interface ToolSource {
  runner: string;
  entry: RunnerSpec;
  stub(): Remote<RunnerObject>;
  /** Brings the agent's list of this runner's tools up to date. */
  remember(status: Standing): void;
}

export function runnerTool(source: ToolSource, listed: ListedTool): Tool {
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
      const stub = source.stub();
      const id = randomId();
      const stop = (why: string) => void stub.cancel(id, why).catch(() => {});
      const cancel = () => stop("The call was cancelled.");
      const limit = `The call was stopped at its limit of ${entry.timeout_s} seconds.`;
      const timer = setTimeout(() => stop(limit), entry.timeout_s * 1000);
      signal.addEventListener("abort", cancel);
      try {
        return outputOf(await stub.place({ id, agent, run_id: runId, key, tool: name, input }, revision));
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

async function waitFor(source: ToolSource, listed: ListedTool, context: ToolContext): Promise<Wait | undefined> {
  const { runner, entry, stub, remember } = source;
  const { agent, runId, askedAt, now } = context;
  const deadline = askedAt + entry.wait_s * 1000;
  const waits = now() < deadline;
  // An unreachable object counts as a disconnected runner.
  const status = await stub()
    .prepare({ agent, runId, waits })
    .catch(() => undefined);
  if (status) remember(status);

  if (status && status.kind !== "known") {
    throw new HoldfastError("tool_failed", `The runner ${runner} no longer serves this agent, so nothing ran.`);
  }
  if (status?.connected) {
    if (status.tools.some(({ revision }) => revision === listed.revision)) return undefined;
    // The call's permissions are checked again, against the changed tool.
    return { reason: "runner", message: `The runner ${runner} has changed ${listed.name}.`, until: now() };
  }
  if (!waits) {
    const message = `The runner ${runner} did not connect within ${entry.wait_s} seconds, so nothing ran.`;
    throw new HoldfastError("tool_failed", message);
  }
  return {
    reason: "runner",
    message: `The runner ${runner} is disconnected. Start it with \`holdfast runner\`.`,
    until: Math.min(deadline, now() + Math.max(FIRST_POLL_MS, now() - askedAt)),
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
      // An error without a code is recorded as an unknown outcome.
      throw new Error(output);
  }
}
