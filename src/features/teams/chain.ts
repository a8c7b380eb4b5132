import type { TeamDefinition } from "../../contract/teams.ts";
import type { Payer } from "../../core/index.ts";

export type ChainLimits = Pick<TeamDefinition, "max_hops" | "max_runs" | "per_chain_usd">;

/** A chain is all that one external event causes in a team. It keeps the limits that its team had when it began. */
export interface ChainInfo {
  id: string;
  team: string;
  limits: ChainLimits;
}

/** The position of a run or a message in its chain. */
export interface ChainPosition extends ChainInfo {
  /** The number of messages and timers between it and the external event. */
  hop: number;
  /** The run that led to it. */
  cause?: string;
  /** A worker's maker, which also pays for its calls. */
  maker?: Payer;
}

/** The member that a run acts as, and the channel that woke it. */
export interface TeamMembership {
  team: string;
  member: string;
  channel?: string;
}

declare module "../../core/index.ts" {
  interface RunRequest {
    chain?: ChainPosition;
    seat?: TeamMembership;
  }
}
