import type { Failure } from "../../contract/errors.ts";
import type { FinalStatus } from "../../contract/runs.ts";
import type { RunRequest } from "../../core/index.ts";
import type { ChainInfo, ChainLimits, ChainPosition, TeamMembership } from "./chain.ts";
import type { messages } from "./object-schema.ts";

export type OutgoingMessage = Omit<typeof messages.$inferSelect, "seq" | "at">;

/** Identifies a run of a chain to a team. */
export interface ChainRun {
  run: string;
  trigger: string;
  chain: ChainPosition;
  seat?: TeamMembership;
}

export interface RunReport extends ChainRun {
  status: FinalStatus;
  error: Failure | null;
  nanos: number;
  calledModel: boolean;
  /** Set if the member's wires should carry the answer. */
  answer?: { output: string; json?: unknown };
}

/** The messages that an agent sent, those that some runs sent, or those with these ids. */
export type Redaction = { agent: string } | { runs: string[] } | { ids: string[] };

/** A message to a team from an agent or another team. Each is safe to receive twice. */
export type TeamMessage =
  | { kind: "ended"; report: RunReport }
  | { kind: "agent-deleted"; agent: string }
  | ({ kind: "redact" } & Redaction)
  /** `from` is TEAM/CHANNEL. */
  | { kind: "link" | "unlink"; channel: string; from: string }
  | { kind: "crossed"; letter: OutgoingMessage; from: string }
  | { kind: "chain-reached"; chain: ChainInfo; team: string }
  | { kind: "chain-stopped"; chain: ChainInfo; stop: Failure };

/** An agent's copy of its role in a team. The higher version wins. */
export interface MembershipRecord {
  team: string;
  version: number;
  /** A `template` is in the team only as workers. Null once it has left. */
  role: "member" | "privileged" | "template" | null;
  limits: ChainLimits;
}

/** A member's next run. */
export interface Turn {
  id: string;
  order: RunRequest;
  membership: MembershipRecord;
}

export interface Admission {
  refusal?: Failure;
  /** For the run's prompt. */
  place?: string;
}
