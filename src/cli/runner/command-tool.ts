import { messageOf } from "../../contract/errors.ts";
import type { CallResult } from "../../contract/runners.ts";
import type { LocalCall, LocalTool } from "../../sdk/client/runner.ts";
import { buildArgv, buildStdin, InvalidInputError } from "./arguments.ts";
import { buildEnv } from "./environment.ts";
import { fingerprintEntry } from "./fingerprint.ts";
import { type Exit, runProcessGroup } from "./process-group.ts";
import type { Command } from "./schema.ts";

export function commandTool(name: string, entry: Command): LocalTool {
  const { description, input_schema, tier } = entry;
  const fingerprint = fingerprintEntry(entry);
  return { name, description, input_schema, tier, fingerprint, run: (call) => run(entry, call) };
}

async function run(entry: Command, { input, agent, run_id, key, signal }: LocalCall): Promise<CallResult> {
  const timeout = AbortSignal.timeout(Math.ceil(entry.timeout_s * 1000));
  try {
    const exit = await runProcessGroup({
      argv: buildArgv(entry, input),
      stdin: buildStdin(entry, input),
      cwd: entry.cwd,
      env: { ...buildEnv(entry), HOLDFAST_AGENT: agent, HOLDFAST_RUN_ID: run_id, HOLDFAST_CALL_KEY: key },
      maxOutputBytes: entry.max_output_bytes,
      signal: AbortSignal.any([signal, timeout]),
    });
    return toResult(exit, timeout.aborted ? `was stopped at its limit of ${entry.timeout_s} seconds` : "was killed");
  } catch (error) {
    if (error instanceof InvalidInputError) return { status: "invalid", output: error.message };
    return { status: "error", output: `The command did not start: ${messageOf(error)}.` };
  }
}

function toResult({ code, stopped, stdout, stderr }: Exit, stopReason: string): CallResult {
  const lines = (...parts: string[]) => parts.filter((part) => part !== "").join("\n");
  const printed = lines(stdout, stderr && `[stderr]\n${stderr}`);
  if (stopped || code === null) return { status: "unknown", output: lines(`The command ${stopReason}.`, printed) };
  if (code !== 0) return { status: "error", output: lines(`The command exited with ${code}.`, printed) };
  return { status: "ok", output: printed || "The command succeeded, and printed nothing." };
}
