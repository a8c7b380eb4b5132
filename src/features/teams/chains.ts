import { and, eq, isNotNull, isNull } from "drizzle-orm";
import type { Failure } from "../../contract/errors.ts";
import { derivedId, ownerOf } from "../../storage/ids.ts";
import type { ChainInfo, ChainPosition } from "./chain.ts";
import type { TeamDeps } from "./deps.ts";
import { logMessage } from "./log.ts";
import type { ChainRun, RunReport } from "./messages.ts";
import { chainRuns, chains, deliveries } from "./object-schema.ts";

// A chain's home is the team where it began. Every run of the chain asks the home for admission, so the home can count
// and cancel them. Its budget is an account in `Fleet`. Call all of these in a transaction.

export type ChainRow = typeof chains.$inferSelect;

export const findChain = ({ db }: TeamDeps, id: string): ChainRow | undefined =>
  db.select().from(chains).where(eq(chains.id, id)).get();

/** Returns this team's row for the chain, and creates it on first use. */
export function ensureChain(deps: TeamDeps, { id, team: home, limits }: ChainInfo, origin: string, channel?: string) {
  const known = findChain(deps, id);
  if (known) return known;
  const info = { id, team: home, limits };
  const isForeign = home !== deps.team;
  if (isForeign) deps.teams.send({ kind: "chain-reached", chain: info, team: deps.team }, home);
  const row = { id, home, info, origin, channel, peers: isForeign ? [home] : [], createdAt: deps.now() };
  return deps.db.insert(chains).values(row).returning().get();
}

export function addPeer(deps: TeamDeps, { id }: ChainInfo, team: string): void {
  const chain = findChain(deps, id);
  if (!chain || chain.peers.includes(team)) return;
  deps.db
    .update(chains)
    .set({ peers: [...chain.peers, team] })
    .where(eq(chains.id, id))
    .run();
  if (chain.stop) deps.teams.send({ kind: "chain-stopped", chain: chain.info, stop: chain.stop }, team);
}

export const tooManyHops = ({ team, limits, hop }: ChainPosition): Failure | undefined =>
  hop <= limits.max_hops
    ? undefined
    : {
        code: "hop_limit",
        message: `This chain has made the ${limits.max_hops} hops that \`max_hops\` of team ${team} allows, so it wakes nobody else.`,
      };

const tooManyRuns = ({ team, limits }: ChainInfo): Failure => ({
  code: "run_limit",
  message: `This chain has started the ${limits.max_runs} runs that \`max_runs\` of team ${team} allows, so it starts no more.`,
});

/** Only a more severe stop replaces another. At the hop limit, messages that are already logged are still delivered. */
const severity = (stop: Failure | null): number =>
  stop === null ? 0 : stop.code === "hop_limit" ? 1 : stop.code === "cancelled" ? 3 : 2;

export const blocksNewRuns = ({ stop }: ChainRow): boolean => severity(stop) > 1;

/** Stops a chain, logs a notice and notifies the other teams. Only the team that detected the stop passes `where`. */
export function stopChain(
  deps: TeamDeps,
  chain: ChainRow,
  stop: Failure,
  where?: { run: string; channel?: string },
): void {
  const { db, team } = deps;
  const { id, info } = chain;
  if (severity(stop) <= severity(chain.stop)) return;
  db.update(chains).set({ stop }).where(eq(chains.id, id)).run();
  for (const peer of chain.peers) deps.teams.send({ kind: "chain-stopped", chain: info, stop }, peer);
  if (severity(stop) > 1)
    db.delete(deliveries)
      .where(and(eq(deliveries.chain, id), isNull(deliveries.run)))
      .run();
  if (stop.code === "cancelled") cancelRuns(deps, id);

  const notice = { id: derivedId(`${id}/${stop.code}`), kind: "notice", sender: null, fromTeam: null } as const;
  const content = `${stop.code}: ${stop.message}`;
  for (const channel of [chain.channel, where?.channel])
    if (channel) logMessage(deps, { ...notice, channel, content, chain: { ...info, hop: 0, cause: where?.run } });
  deps.announce({ event: "chain.stopped", data: { chain_id: id, error: stop } });
  if (!where) return;
  deps.raise({
    id: `chain.stopped/${id}`,
    type: "chain.stopped",
    agent: ownerOf(where.run),
    run_id: where.run,
    message: `A chain in team ${team} was stopped. ${stop.message}`,
    data: { team: info.team, chain_id: id, code: stop.code },
  });
}

/** Cancels a chain's started runs and those dispatched to an agent. Without an id, cancels those of every chain. */
export function cancelRuns({ db, agents }: TeamDeps, id?: string): void {
  const started = db
    .select({ run: chainRuns.id })
    .from(chainRuns)
    .where(and(eq(chainRuns.status, "running"), id ? eq(chainRuns.chain, id) : undefined))
    .all();
  // A run that has several messages belongs to the chain of the first.
  const taken = db.select().from(deliveries).where(isNotNull(deliveries.run)).orderBy(deliveries.message).all();
  const dispatched = [...Map.groupBy(taken, ({ run }) => run).values()].flatMap(([first]) =>
    first && (!id || first.chain === id) ? first : [],
  );
  for (const run of new Set([...started, ...dispatched].map(({ run }) => run)))
    if (run) agents.send({ kind: "cancel", run }, ownerOf(run));
}

/** Runs at the chain's home. Counts a run that is about to start, or returns why it may not. */
export function countRun(deps: TeamDeps, chainRun: ChainRun): Failure | undefined {
  const { db } = deps;
  const { run, trigger, chain: position } = chainRun;
  const chain = ensureChain(deps, position, trigger);
  if (chain.stop?.code === "cancelled") return chain.stop;
  if (db.select().from(chainRuns).where(eq(chainRuns.id, run)).get()) return undefined;
  if (chain.stop && (blocksNewRuns(chain) || trigger === "timer")) return chain.stop;

  const stop = tooManyHops(position) ?? (chain.started >= position.limits.max_runs ? tooManyRuns(position) : undefined);
  if (stop) {
    stopChain(deps, chain, stop, {
      run,
      channel: position.team === chainRun.seat?.team ? chainRun.seat.channel : undefined,
    });
    return stop;
  }
  db.update(chains)
    .set({ started: chain.started + 1 })
    .where(eq(chains.id, chain.id))
    .run();
  db.insert(chainRuns)
    .values({ ...rowOf(chainRun), status: "running" })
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

const rowOf = ({ run, trigger, chain, seat: membership }: ChainRun) => ({
  id: run,
  chain: chain.id,
  cause: chain.cause,
  team: membership?.team,
  member: membership?.member,
  trigger,
  hop: chain.hop,
});
