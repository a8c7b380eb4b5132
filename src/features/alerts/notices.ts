import type { NewAlert } from "../../contract/alerts.ts";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";

export interface Answer {
  agent: string;
  run_id: string;
  trigger: string;
  origin: string | null;
  output: string;
  /** The run has more than `output`. */
  truncated: boolean;
}

/** What an object tells `Notifier`. One object's notices arrive in order, but may arrive twice. */
export type Notice =
  | { kind: "alert"; alert: NewAlert; at: number }
  | { kind: "answer"; answer: Answer; destination: AnswerDestination; at: number }
  | { kind: "configured"; agent: string; destinations: Destination[] }
  | { kind: "runs-erased"; runs: string[] }
  | { kind: "erased"; agent: string; at: number };

export function undeliveredAlert({ agent, run_id, origin }: Answer, destination: string, reason: string): NewAlert {
  return {
    id: `delivery.failed/${run_id}`,
    type: "delivery.failed",
    agent,
    run_id,
    message: `The answer of ${origin ?? "a run"} of agent ${agent} did not reach ${destination}, and will not be sent again. The run still has it. ${reason}`,
    data: { origin, destination },
  };
}
