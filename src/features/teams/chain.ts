import type { TeamDefinition } from "../../contract/teams.ts";
import type { Payer } from "../../core/index.ts";

export type ChainLimits = Pick<TeamDefinition, "max_hops" | "max_runs" | "per_chain_usd">;

/** All that one outside event sets off in a team. It keeps the limits that its team had when it began. */
export interface ChainTerms {
  id: string;
  team: string;
  limits: ChainLimits;
}

/** Where in its chain a run or a message stands. */
export interface ChainPlace extends ChainTerms {
  /** The messages and timers between it and the outside event. */
  hop: number;
  /** The run that led to it. */
  cause?: string;
  /** A worker's maker, which also pays for its calls. */
  maker?: Payer;
}

/** The member that a run acts as, and the channel that woke it. */
export interface Seat {
  team: string;
  member: string;
  channel?: string;
}

declare module "../../core/index.ts" {
  interface RunRequest {
    chain?: ChainPlace;
    seat?: Seat;
  }
}
