import { valueAt } from "../../config/templates.ts";
import { type Failure, isHoldfastError } from "../../contract/errors.ts";
import { addPeer, countRun, findChain, meetChain, recordEnd, startsNothing, stopChain } from "./chains.ts";
import { withChange } from "./changes.ts";
import { type TeamDeps, topologyOf } from "./deps.ts";
import { freeLane } from "./lanes.ts";
import type { RunReport, TeamMessage, Ticket } from "./messages.ts";
import { describePlace } from "./prompt.ts";
import { redactMessages } from "./redact.ts";
import { revise } from "./revise.ts";
import { followWires, takeCrossing } from "./send.ts";
import { agentOfMember, pruned, type Topology } from "./topology.ts";

export interface Admission {
  refusal?: Failure;
  /** For the run's prompt. */
  place?: string;
}

/** A run asks this, before it starts, of its member's team and of its chain's home. Mostly they are one. */
export function admit(deps: TeamDeps, ticket: Ticket): Admission {
  const { team } = deps;
  const { topology } = deps.state();
  const { seat, chain, trigger } = ticket;
  const place = seat?.team === team && topology ? describePlace(team, topology, seat.member) : undefined;
  if (seat?.team === team && place === undefined && (trigger === "channel" || chain.maker))
    return { refusal: { code: "cancelled", message: `${seat.member} has left the team ${team}.` } };
  if (chain.team !== team) return { place };
  if (topology) return { place, refusal: deps.db.transaction(() => countRun(deps, ticket)) };
  // Nothing counts for a deleted team's chain, so only the run that would begin one may go on.
  return chain.hop === 0 ? {} : { refusal: { code: "cancelled", message: `The team ${team} has been deleted.` } };
}

export function receive(deps: TeamDeps, message: TeamMessage): void {
  if (deps.state().topology || message.kind === "link") deps.db.transaction(() => apply(deps, message));
}

function apply(deps: TeamDeps, message: TeamMessage) {
  switch (message.kind) {
    case "ended":
      return receiveEnd(deps, message.report);
    case "agent-deleted":
      return removeAgent(deps, message.agent);
    case "redact":
      return redactMessages(deps, message);
    case "link":
    case "unlink":
      return receiveLink(deps, message);
    case "crossed":
      return takeCrossing(deps, message.letter, message.from);
    case "chain-reached":
      return addPeer(deps, message.chain, message.team);
    case "chain-stopped": {
      const chain = findChain(deps, message.chain.id);
      return chain && stopChain(deps, chain, message.stop);
    }
    default:
      // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
      throw new Error("This release does not know that message.");
  }
}

function receiveEnd(deps: TeamDeps, report: RunReport): void {
  const { run, error, trigger, calledModel } = report;
  const seat = report.seat?.team === deps.team ? report.seat : undefined;
  const chain = meetChain(deps, report.chain, trigger);
  if (chain.home === deps.team) recordEnd(deps, report);
  if (error?.code === "budget_exceeded" && valueAt(error.details, "cap") === "per_chain")
    stopChain(deps, chain, { code: error.code, message: error.message }, { run, channel: seat?.channel });
  if (!seat) return;

  followWires(deps, { ...report, seat });
  const isOver = startsNothing(findChain(deps, chain.id) ?? chain) || error?.code === "run_limit";
  freeLane(deps, seat.member, run, isOver && !calledModel ? chain.id : undefined);
}

/** A link that this end cannot make is taken back at the other. */
function receiveLink(deps: TeamDeps, { kind, channel, from }: Extract<TeamMessage, { kind: "link" | "unlink" }>): void {
  const [other = "", theirs = ""] = from.split("/");
  try {
    const next = withChange(topologyOf(deps), { action: kind, channel, to: from });
    void revise(deps, next, { author: `team:${other}` }, { knownTo: from });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    if (kind === "link") deps.teams.send({ kind: "unlink", channel: theirs, from: `${deps.team}/${channel}` }, other);
  }
}

/** It leaves the last definition too, so that applying one that names a new agent of that name brings it back. */
function removeAgent(deps: TeamDeps, agent: string): void {
  const { defined } = deps.state();
  const without = (topology: Topology) => {
    const members = Object.entries(topology.members).filter(([name, member]) => agentOfMember(name, member) !== agent);
    return pruned({ ...topology, members: Object.fromEntries(members) });
  };
  void revise(deps, without(topologyOf(deps)), { author: `agent:${agent}` }, { defined: defined && without(defined) });
}
