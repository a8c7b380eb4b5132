import { valueAt } from "../../config/templates.ts";
import { type Failure, isHoldfastError } from "../../contract/errors.ts";
import { addPeer, countRun, findChain, meetChain, recordEnd, startsNothing, stopChain } from "./chains.ts";
import { withChange } from "./changes.ts";
import { type Desk, topologyOf } from "./deps.ts";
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
export function admit(desk: Desk, ticket: Ticket): Admission {
  const { team } = desk;
  const { topology } = desk.state();
  const { seat, chain, trigger } = ticket;
  const place = seat?.team === team && topology ? describePlace(team, topology, seat.member) : undefined;
  if (seat?.team === team && place === undefined && (trigger === "channel" || chain.maker))
    return { refusal: { code: "cancelled", message: `${seat.member} has left the team ${team}.` } };
  if (chain.team !== team) return { place };
  if (topology) return { place, refusal: desk.db.transaction(() => countRun(desk, ticket)) };
  // Nothing counts for a deleted team's chain, so only the run that would begin one may go on.
  return chain.hop === 0 ? {} : { refusal: { code: "cancelled", message: `The team ${team} has been deleted.` } };
}

export function receive(desk: Desk, message: TeamMessage): void {
  if (desk.state().topology || message.kind === "link") desk.db.transaction(() => apply(desk, message));
}

function apply(desk: Desk, message: TeamMessage) {
  switch (message.kind) {
    case "ended":
      return receiveEnd(desk, message.report);
    case "agent-deleted":
      return removeAgent(desk, message.agent);
    case "redact":
      return redactMessages(desk, message);
    case "link":
    case "unlink":
      return receiveLink(desk, message);
    case "crossed":
      return takeCrossing(desk, message.letter, message.from);
    case "chain-reached":
      return addPeer(desk, message.chain, message.team);
    case "chain-stopped": {
      const chain = findChain(desk, message.chain.id);
      return chain && stopChain(desk, chain, message.stop);
    }
    default:
      // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
      throw new Error("This release does not know that message.");
  }
}

function receiveEnd(desk: Desk, report: RunReport): void {
  const { run, error, trigger, calledModel } = report;
  const seat = report.seat?.team === desk.team ? report.seat : undefined;
  const chain = meetChain(desk, report.chain, trigger);
  if (chain.home === desk.team) recordEnd(desk, report);
  if (error?.code === "budget_exceeded" && valueAt(error.details, "cap") === "per_chain")
    stopChain(desk, chain, { code: error.code, message: error.message }, { run, channel: seat?.channel });
  if (!seat) return;

  followWires(desk, { ...report, seat });
  const isOver = startsNothing(findChain(desk, chain.id) ?? chain) || error?.code === "run_limit";
  freeLane(desk, seat.member, run, isOver && !calledModel ? chain.id : undefined);
}

/** A link that this end cannot make is taken back at the other. */
function receiveLink(desk: Desk, { kind, channel, from }: Extract<TeamMessage, { kind: "link" | "unlink" }>): void {
  const [other = "", theirs = ""] = from.split("/");
  try {
    const next = withChange(topologyOf(desk), { action: kind, channel, to: from });
    void revise(desk, next, { author: `team:${other}` }, { knownTo: from });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    if (kind === "link") desk.teams.send({ kind: "unlink", channel: theirs, from: `${desk.team}/${channel}` }, other);
  }
}

/** It leaves the last definition too, so that applying one that names a new agent of that name brings it back. */
function removeAgent(desk: Desk, agent: string): void {
  const { defined } = desk.state();
  const without = (topology: Topology) => {
    const members = Object.entries(topology.members).filter(([name, member]) => agentOfMember(name, member) !== agent);
    return pruned({ ...topology, members: Object.fromEntries(members) });
  };
  void revise(desk, without(topologyOf(desk)), { author: `agent:${agent}` }, { defined: defined && without(defined) });
}
