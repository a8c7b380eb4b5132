import type { CallOutcome, Connection, JsonObject } from "../../models/types.ts";
import type { HoldItem } from "../budget/holds.ts";
import type { RunRequest } from "./request.ts";
import type { ChildReport } from "./steps/steps.ts";

/** A message to an agent from another agent, itself or `Fleet`. Each is safe to receive twice. */
export type AgentMessage =
  | { kind: "spawn"; id: string; order: RunRequest }
  | { kind: "cancel"; run: string }
  /** The session or agent that this run worked for has been deleted. */
  | { kind: "erase"; run: string }
  | { kind: "report"; parent: string; report: ChildReport }
  /** A cap above this run has changed. */
  | { kind: "reconsider"; run: string }
  /** A run above this one has a new message, so nobody will decide its approvals. */
  | { kind: "supersede"; run: string }
  /** The fleet has been paused or resumed. */
  | { kind: "refresh" };

/** Asks for the call of one batch item, whose position is `slot`. The agent decides when the helper claims it. */
export interface HelperJob {
  kind: "helper";
  run: string;
  slot: number;
}

/** A call that is paid for and may be sent. */
export interface Claim {
  callId: string;
  connection: Connection;
  body: JsonObject;
}

export interface HelperReport {
  job: HelperJob;
  callId: string;
  outcome: CallOutcome;
}

/** Other objects, as a run sees them. */
export interface Peers {
  /** What a child's first call would hold, if it were started with this request. */
  quote(agent: string, id: string, request: RunRequest): Promise<HoldItem>;
  sendJobs(jobs: HelperJob[]): Promise<void>;
  /** Throws if the fleet has reached its limit of agents. */
  checkRoomForAgent(): Promise<void>;
  isCalling(job: HelperJob): Promise<boolean>;
  hangUp(job: HelperJob): Promise<void>;
}

/** An agent, as the core's other objects call it. */
export interface AgentPort {
  receive(name: string, messages: AgentMessage[]): Promise<void>;
  wake(runs: string[]): void;
  quote(id: string, request: RunRequest): Promise<HoldItem>;
  claimJob(job: HelperJob): Promise<Claim | null>;
  finishJob(report: HelperReport): void;
}
