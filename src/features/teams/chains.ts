import { and, eq, isNotNull, isNull } from "drizzle-orm";
import type { Failure } from "../../contract/errors.ts";
import { derivedId, ownerOf } from "../../storage/ids.ts";
import type { ChainPlace, ChainTerms } from "./chain.ts";
import type { TeamDeps } from "./deps.ts";
import { logMessage } from "./log.ts";
import type { RunReport, Ticket } from "./messages.ts";
import { chainRuns, chains, deliveries } from "./object-schema.ts";

// A chain's home is the team where it began. Every run of the chain asks there before it starts, so the home can count
// them and cancel them. Its money is an account in `Fleet`. Call all of these in a transaction.

export type ChainRow = typeof chains.$inferSelect;

export const findChain = ({ db }: TeamDeps, id: string): ChainRow | undefined =>
  db.select().from(chains).where(eq(chains.id, id)).get();

/** The chain's row here, made when it is first heard of. */
export function meetChain(deps: TeamDeps, { id, team: home, limits }: ChainTerms, origin: string, channel?: string) {
  const known = findChain(deps, id);
  if (known) return known;
  const terms = { id, team: home, limits };
  const isAway = home !== deps.team;
  if (isAway) deps.teams.send({ kind: "chain-reached", chain: terms, team: deps.team }, home);
  const row = { id, home, terms, origin, channel, peers: isAway ? [home] : [], createdAt: deps.now() };
  return deps.db.insert(chains).values(row).returning().get();
}

export function addPeer(deps: TeamDeps, { id }: ChainTerms, team: string): void {
  const chain = findChain(deps, id);
  if (!chain || chain.peers.includes(team)) return;
  deps.db
    .update(chains)
    .set({ peers: [...chain.peers, team] })
    .where(eq(chains.id, id))
    .run();
  if (chain.stop) deps.teams.send({ kind: "chain-stopped", chain: chain.terms, stop: chain.stop }, team);
}

export const tooManyHops = ({ team, limits, hop }: ChainPlace): Failure | undefined =>
  hop <= limits.max_hops
    ? undefined
    : {
        code: "hop_limit",
        message: `This chain has made the ${limits.max_hops} hops that \`max_hops\` of team ${team} allows, so it wakes nobody else.`,
      };

const tooManyRuns = ({ team, limits }: ChainTerms): Failure => ({
  code: "run_limit",
  message: `This chain has started the ${limits.max_runs} runs that \`max_runs\` of team ${team} allows, so it starts no more.`,
});

/** A stop gives way only to a harder one. At the hop limit, the messages already logged are still delivered. */
const hardness = (stop: Failure | null): number =>
  stop === null ? 0 : stop.code === "hop_limit" ? 1 : stop.code === "cancelled" ? 3 : 2;

export const startsNothing = ({ stop }: ChainRow): boolean => hardness(stop) > 1;

/** Ends a chain here, says so in the log, and tells the other teams. `where` is given by the team that found out. */
export function stopChain(
  deps: TeamDeps,
  chain: ChainRow,
  stop: Failure,
  where?: { run: string; channel?: string },
): void {
  const { db, team } = deps;
  const { id, terms } = chain;
  if (hardness(stop) <= hardness(chain.stop)) return;
  db.update(chains).set({ stop }).where(eq(chains.id, id)).run();
  for (const peer of chain.peers) deps.teams.send({ kind: "chain-stopped", chain: terms, stop }, peer);
  if (hardness(stop) > 1)
    db.delete(deliveries)
      .where(and(eq(deliveries.chain, id), isNull(deliveries.run)))
      .run();
  if (stop.code === "cancelled") cancelRuns(deps, id);

  const notice = { id: derivedId(`${id}/${stop.code}`), kind: "notice", sender: null, fromTeam: null } as const;
  const content = `${stop.code}: ${stop.message}`;
  for (const channel of [chain.channel, where?.channel])
    if (channel) logMessage(deps, { ...notice, channel, content, chain: { ...terms, hop: 0, cause: where?.run } });
  deps.announce({ event: "chain.stopped", data: { chain_id: id, error: stop } });
  if (!where) return;
  deps.raise({
    id: `chain.stopped/${id}`,
    type: "chain.stopped",
    agent: ownerOf(where.run),
    run_id: where.run,
    message: `A chain in team ${team} was stopped. ${stop.message}`,
    data: { team: terms.team, chain_id: id, code: stop.code },
  });
}

/** Those that have started, and those that an agent has been handed. Without an id, of every chain. */
export function cancelRuns({ db, agents }: TeamDeps, id?: string): void {
  const started = db
    .select({ run: chainRuns.id })
    .from(chainRuns)
    .where(and(eq(chainRuns.status, "running"), id ? eq(chainRuns.chain, id) : undefined))
    .all();
  // A run that has several messages belongs to the chain of the first.
  const taken = db.select().from(deliveries).where(isNotNull(deliveries.run)).orderBy(deliveries.message).all();
  const handed = [...Map.groupBy(taken, ({ run }) => run).values()].flatMap(([first]) =>
    first && (!id || first.chain === id) ? first : [],
  );
  for (const run of new Set([...started, ...handed].map(({ run }) => run)))
    if (run) agents.send({ kind: "cancel", run }, ownerOf(run));
}

/** At the chain's home: counts a run that is about to start, or gives the reason why it may not. */
export function countRun(deps: TeamDeps, ticket: Ticket): Failure | undefined {
  const { db } = deps;
  const { run, trigger, chain: place } = ticket;
  const chain = meetChain(deps, place, trigger);
  if (chain.stop?.code === "cancelled") return chain.stop;
  if (db.select().from(chainRuns).where(eq(chainRuns.id, run)).get()) return undefined;
  if (chain.stop && (startsNothing(chain) || trigger === "timer")) return chain.stop;

  const stop = tooManyHops(place) ?? (chain.started >= place.limits.max_runs ? tooManyRuns(place) : undefined);
  if (stop) {
    stopChain(deps, chain, stop, { run, channel: place.team === ticket.seat?.team ? ticket.seat.channel : undefined });
    return stop;
  }
  db.update(chains)
    .set({ started: chain.started + 1 })
    .where(eq(chains.id, chain.id))
    .run();
  db.insert(chainRuns)
    .values({ ...rowOf(ticket), status: "running" })
    .run();
  return undefined;
}

export function recordEnd({ db }: TeamDeps, report: RunReport): void {
  const { status, nanos } = report;
  db.insert(chainRuns)
    .values({ ...rowOf(report), status, nanos })
    .onConflictDoUpdate({ target: chainRuns.id, set: { status, nanos } })
    .run();
}

const rowOf = ({ run, trigger, chain, seat }: Ticket) => ({
  id: run,
  chain: chain.id,
  cause: chain.cause,
  team: seat?.team,
  member: seat?.member,
  trigger,
  hop: chain.hop,
});
