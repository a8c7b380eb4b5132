import type { Failure } from "../../contract/errors.ts";
import type { FinalStatus } from "../../contract/runs.ts";
import type { RunRequest } from "../../core/index.ts";
import type { ChainLimits, ChainPlace, ChainTerms, Seat } from "./chain.ts";
import type { messages } from "./object-schema.ts";

export type Letter = Omit<typeof messages.$inferSelect, "seq" | "at">;

/** A run of a chain, as its agent names it to a team. */
export interface Ticket {
  run: string;
  trigger: string;
  chain: ChainPlace;
  seat?: Seat;
}

export interface RunReport extends Ticket {
  status: FinalStatus;
  error: Failure | null;
  nanos: number;
  calledModel: boolean;
  /** If its member's wires are to carry it. */
  answer?: { output: string; json?: unknown };
}

/** The messages that an agent sent, those that some runs sent, or those with these ids. */
export type Redaction = { agent: string } | { runs: string[] } | { ids: string[] };

/** What a team is told by an agent or another team. Each is safe to receive twice. */
export type TeamMessage =
  | { kind: "ended"; report: RunReport }
  | { kind: "agent-deleted"; agent: string }
  | ({ kind: "redact" } & Redaction)
  /** `from` is TEAM/CHANNEL. */
  | { kind: "link" | "unlink"; channel: string; from: string }
  | { kind: "crossed"; letter: Letter; from: string }
  | { kind: "chain-reached"; chain: ChainTerms; team: string }
  | { kind: "chain-stopped"; chain: ChainTerms; stop: Failure };

/** What an agent knows of a team. The higher version wins. */
export interface Membership {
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
  membership: Membership;
}

/** A hint, through the Queue, that a member has messages. */
export interface ChannelJob {
  kind: "channel";
  team: string;
  member: string;
}
