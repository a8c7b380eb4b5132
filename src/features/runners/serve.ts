import type { CallResult, RunnerCall } from "../../contract/runners.ts";
import { serves } from "./claims.ts";
import type { Station } from "./connect.ts";
import type { ListedTool } from "./records.ts";

/** What a runner is to one agent. */
export type Standing =
  { kind: "unknown" } | { kind: "confined" } | { kind: "known"; connected: boolean; tools: ListedTool[] };

export interface Asker {
  agent: string;
  runId: string;
  /** Whether the run would wait, and wants waking. */
  waits: boolean;
}

/** A runner's object, as an agent calls it. */
export interface RunnerPort {
  standing(agent: string): Promise<Standing>;
  prepare(asker: Asker): Promise<Standing>;
  place(call: RunnerCall, revision: string): Promise<CallResult>;
  cancel(id: string, why: string): Promise<void>;
}

/** From storage alone, as it is on the path of a run's start. */
export function standingOf({ records, line }: Station, agent: string): Standing {
  const claim = records.get("claim");
  if (!claim) return { kind: "unknown" };
  if (!serves(claim.holder.agents, agent)) return { kind: "confined" };
  records.add("users", agent);
  return { kind: "known", connected: line.isOpen, tools: claim.tools };
}

/** Just before a call: makes sure of the connection, and notes a run that must be woken when there is one. */
export async function prepareCall(station: Station, { agent, runId, waits }: Asker): Promise<Standing> {
  await station.line.check();
  const standing = standingOf(station, agent);
  if (standing.kind === "known" && !standing.connected && waits) station.records.add("waiting", runId);
  else station.records.remove("waiting", runId);
  return standing;
}

/** Sends the call only to the tool that the gate judged. It awaits nothing first, so no cancel can overtake it. */
export async function placeCall({ records, line }: Station, call: RunnerCall, revision: string): Promise<CallResult> {
  const claim = records.get("claim");
  const isOffered = claim?.tools.some((tool) => tool.name === call.tool && tool.revision === revision);
  if (claim && isOffered && line.isOpen && serves(claim.holder.agents, call.agent)) return line.call(call, claim);
  return { status: "error", output: "The runner left or changed just before this call, so nothing ran. Try again." };
}
