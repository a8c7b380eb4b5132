import type { NewAlert } from "../../contract/alerts.ts";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";
import { type AgentHost, isDryRun, lastOf, outputOf, type RunState } from "../../core/index.ts";
import { startOf } from "./text.ts";

export interface Answer {
  agent: string;
  run_id: string;
  trigger: string;
  origin: string | null;
  output: string;
  /** Whether `output` is only the start of the run's answer. */
  truncated: boolean;
}

/** A message from another object to `Notifier`. One object's notices arrive in order, but may arrive twice. */
export type Notice =
  | { kind: "alert"; alert: NewAlert; at: number }
  | { kind: "answer"; answer: Answer; destination: AnswerDestination; at: number }
  | { kind: "configured"; agent: string; destinations: Destination[] }
  | { kind: "runs-erased"; runs: string[] }
  | { kind: "erased"; agent: string; at: number };

export function deliveryFailedAlert({ agent, run_id, origin }: Answer, destination: string, reason: string): NewAlert {
  return {
    id: `delivery.failed/${run_id}`,
    type: "delivery.failed",
    agent,
    run_id,
    message: `The answer of ${origin ?? "a run"} of agent ${agent} did not reach ${destination}, and will not be sent again. The run still has it. ${reason}`,
    data: { origin, destination },
  };
}

/** Fits in a SQLite row, however it is escaped. */
const ANSWER_CHARS = 200_000;

/** The notice to send for a run that has just ended, if any. */
export function noticeOfEnd({ agent, runs }: Pick<AgentHost, "agent" | "runs">, run: RunState): Notice | undefined {
  const end = lastOf(run.steps, "run.ended");
  // The outcome of an eval case is reported by its eval, and needs no alert.
  if (!end || (isDryRun(run.request) && run.request.ancestors.length > 0)) return undefined;
  const { status, error, at } = end;
  const { trigger, origin = null, deliver } = run.request;
  const run_id = run.record.id;

  const alert = (type: NewAlert["type"], what: string): Notice => {
    const message = `A run of agent ${agent} (${origin ?? trigger}) ${what}. ${error?.message ?? ""}`.trim();
    const data = { status, code: error?.code ?? null, trigger, origin };
    return { kind: "alert", alert: { id: `${type}/${run_id}`, type, agent, run_id, message, data }, at };
  };

  switch (status) {
    case "succeeded": {
      if (!deliver) return undefined;
      const fullOutput = outputOf(run) ?? "";
      const output = startOf(fullOutput, ANSWER_CHARS);
      const answer = { agent, run_id, trigger, origin, output, truncated: output.length < fullOutput.length };
      return { kind: "answer", answer, destination: deliver, at };
    }
    case "failed":
      return alert("run.failed", "failed");
    case "timed_out":
      return alert("run.failed", "timed out");
    case "skipped":
      // No caller sees this run skipped, and a fleet cap's own alert does not reach the agent's destinations.
      return runs.triggers()[trigger]?.alertsIfSkipped ? alert("run.failed", "was skipped") : undefined;
    case "escalated":
      return alert("run.escalated", "needs a person");
    case "cancelled":
      return undefined;
  }
}
