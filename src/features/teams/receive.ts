import { and, inArray, isNotNull, isNull, ne, type SQL, sql } from "drizzle-orm";
import { valueAt } from "../../config/templates.ts";
import { isHoldfastError } from "../../contract/errors.ts";
import { REDACTED } from "../../contract/memory.ts";
import { isAmong } from "../../storage/database.ts";
import { addPeer, blocksNewRuns, countRun, ensureChain, findChain, recordEnd, stopChain } from "./chains.ts";
import { withChange } from "./changes.ts";
import { type TeamDeps, topologyOf } from "./deps.ts";
import { freeLane } from "./lanes.ts";
import type { Admission, ChainRun, Redaction, RunReport, TeamMessage } from "./messages.ts";
import { deliveries, messages } from "./object-schema.ts";
import { describeTeamRole } from "./prompt.ts";
import { revise } from "./revise.ts";
import { followWires, receiveLinked } from "./send.ts";
import { agentOfMember, pruned, type Topology } from "./topology.ts";

/** Admits a run before it starts. It asks its member's team and its chain's home, which are usually the same. */
export function admit(deps: TeamDeps, chainRun: ChainRun): Admission {
  const { team } = deps;
  const { topology } = deps.state.get();
  const { seat: membership, chain, trigger } = chainRun;
  const place = membership?.team === team && topology ? describeTeamRole(team, topology, membership.member) : undefined;
  if (membership?.team === team && place === undefined && (trigger === "channel" || chain.maker))
    return { refusal: { code: "cancelled", message: `${membership.member} has left the team ${team}.` } };
  if (chain.team !== team) return { place };
  if (topology) return { place, refusal: deps.db.transaction(() => countRun(deps, chainRun)) };
  // A deleted team cannot count a chain's runs, so only the run that would begin a chain may continue.
  return chain.hop === 0 ? {} : { refusal: { code: "cancelled", message: `The team ${team} has been deleted.` } };
}

export function receive(deps: TeamDeps, message: TeamMessage): void {
  if (deps.state.get().topology || message.kind === "link") deps.db.transaction(() => apply(deps, message));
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
      return receiveLinked(deps, message.letter, message.from);
    case "chain-reached":
      return addPeer(deps, message.chain, message.team);
    case "chain-stopped": {
      const chain = findChain(deps, message.chain.id);
      return chain && stopChain(deps, chain, message.stop);
    }
    default:
      // The message is from a newer release. Its sender retries, and by then this object will be upgraded too.
      throw new Error("This release does not know that message.");
  }
}

function receiveEnd(deps: TeamDeps, report: RunReport): void {
  const { run, error, trigger, calledModel } = report;
  const membership = report.seat?.team === deps.team ? report.seat : undefined;
  const chain = ensureChain(deps, report.chain, trigger);
  if (chain.home === deps.team) recordEnd(deps, report);
  if (error?.code === "budget_exceeded" && valueAt(error.details, "cap") === "per_chain")
    stopChain(deps, chain, { code: error.code, message: error.message }, { run, channel: membership?.channel });
  if (!membership) return;

  followWires(deps, { ...report, seat: membership });
  const isOver = blocksNewRuns(findChain(deps, chain.id) ?? chain) || error?.code === "run_limit";
  freeLane(deps, membership.member, run, isOver && !calledModel ? chain.id : undefined);
}

/** If this end cannot make a link, the other end is told to remove it. */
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

/** Also removes it from the last definition, so that applying one with a new agent of that name adds it back. */
function removeAgent(deps: TeamDeps, agent: string): void {
  const { defined } = deps.state.get();
  const without = (topology: Topology) => {
    const members = Object.entries(topology.members).filter(([name, member]) => agentOfMember(name, member) !== agent);
    return pruned({ ...topology, members: Object.fromEntries(members) });
  };
  void revise(deps, without(topologyOf(deps)), { author: `agent:${agent}` }, { defined: defined && without(defined) });
}

/** So that a message to another team fits a row of the outbox. */
const IDS_PER_MESSAGE = 1000;

/** Erases the text of members' messages, here and in the teams that links took them to. Call it in a transaction. */
function redactMessages(deps: TeamDeps, redaction: Redaction): void {
  const { db } = deps;
  const matching = and(conditionOf(redaction), isNotNull(messages.sender), ne(messages.content, REDACTED));
  const found = db.select({ seq: messages.seq }).from(messages).where(matching);
  db.delete(deliveries)
    .where(and(isNull(deliveries.run), inArray(deliveries.message, found)))
    .run();
  // The rows stay, since a run that has already been given one refers to it.
  const redacted = db
    .update(messages)
    .set({ content: REDACTED })
    .where(matching)
    .returning({ id: messages.id, chain: sql<string>`${messages.chain} ->> 'id'` })
    .all();

  const teams = teamsReached(deps, new Set(redacted.map(({ chain }) => chain)));
  for (let start = 0; start < redacted.length; start += IDS_PER_MESSAGE) {
    const ids = redacted.slice(start, start + IDS_PER_MESSAGE).map(({ id }) => id);
    for (const team of teams) deps.teams.send({ kind: "redact", ids }, team);
  }
}

function conditionOf(redaction: Redaction): SQL {
  if ("ids" in redaction) return isAmong(messages.id, redaction.ids);
  const run = sql`${messages.chain} ->> 'cause'`;
  return "runs" in redaction ? isAmong(run, redaction.runs) : sql`instr(${run}, ${`${redaction.agent}.`}) = 1`;
}

/** The teams that are linked now, and those that these chains reached over a link that may be gone. */
function teamsReached(deps: TeamDeps, chains: Set<string>): Set<string> {
  const links = Object.values(topologyOf(deps).channels).flatMap(({ links = [] }) => links);
  return new Set([
    ...links.flatMap((link) => link.split("/", 1)),
    ...[...chains].flatMap((id) => findChain(deps, id)?.peers ?? []),
  ]);
}
