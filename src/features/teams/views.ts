import { and, asc, count, desc, eq, isNull, lt } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { ownValue } from "../../contract/json.ts";
import type { Chain, ChainTree, Team, TeamMember, TeamVersion } from "../../contract/teams.ts";
import { fleetOf, toDollars } from "../../core/index.ts";
import { ownerOf } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { type ChainRow, findChain, stopChain } from "./chains.ts";
import { warningsOf } from "./check.ts";
import { limitsOf, type TeamDeps, topologyOf } from "./deps.ts";
import { chainRuns, chains, deliveries, lanes, versions } from "./object-schema.ts";
import { agentOfMember, channelsOf, listenersOf, sessionOf, type Topology } from "./topology.ts";

const before = (cursor: string | undefined) => readCursor(cursor, z.int()) ?? 2 ** 53;

export function viewOfTeam(deps: TeamDeps, topology: Topology = topologyOf(deps)): Team {
  const { db, team } = deps;
  const busy = db.select().from(lanes).all();
  const pending = db
    .select({ member: deliveries.member, waiting: count() })
    .from(deliveries)
    .where(isNull(deliveries.run))
    .groupBy(deliveries.member)
    .all();
  const members = Object.entries(topology.members).map(([name, member]): TeamMember => {
    const { stopped, worker, ...definition } = member;
    const lane = busy.find(({ member }) => member === name);
    return {
      name,
      agent: agentOfMember(name, member),
      made_by: worker?.maker ?? null,
      ...definition,
      session: sessionOf(team, name, member),
      state: stopped ? "stopped" : lane ? "working" : "idle",
      run_id: lane?.run ?? null,
      waiting: pending.find(({ member }) => member === name)?.waiting ?? 0,
      problem: lane?.problem ?? null,
    };
  });
  const channels = channelsOf(topology).map((name): Team["channels"][number] => {
    const declared = ownValue(topology.channels, name);
    return {
      name,
      kind: declared ? "broadcast" : ownValue(topology.members, name) ? "direct" : "report",
      description: declared?.description ?? "",
      listeners: listenersOf(topology, name),
      links: declared?.links ?? [],
    };
  });
  const { version } = deps.state.get();
  const warnings = warningsOf(topology);
  return { name: team, version, root: topology.root, ...limitsOf(topology), members, channels, warnings };
}

export function viewOfVersion({ version, author, run, added, removed, at }: typeof versions.$inferSelect): TeamVersion {
  return { version, author, run_id: run, added, removed, created_at: isoTime(at) };
}

export function listVersions(deps: TeamDeps, { limit, cursor }: PageQuery): Page<TeamVersion> {
  topologyOf(deps);
  const rows = deps.db
    .select()
    .from(versions)
    .where(lt(versions.version, before(cursor)))
    .orderBy(desc(versions.version))
    .limit(limit + 1)
    .all();
  return toPage(rows, limit, { position: ({ version }) => version, item: viewOfVersion });
}

export async function listChains(deps: TeamDeps, { limit, cursor }: PageQuery): Promise<Page<Chain>> {
  topologyOf(deps);
  const rows = deps.db
    .select()
    .from(chains)
    .where(and(eq(chains.home, deps.team), lt(chains.seq, before(cursor))))
    .orderBy(desc(chains.seq))
    .limit(limit + 1)
    .all();
  const spent = await fleetOf(deps.platform).spentOnChains(rows.map(({ id }) => id));
  return toPage([...rows.entries()], limit, {
    position: ([, { seq }]) => seq,
    item([position, row]) {
      const { runs: _, ...chain } = treeOf(deps, row, spent[position]);
      return chain;
    },
  });
}

export function chainOf(deps: TeamDeps, id: string): ChainRow {
  topologyOf(deps);
  const chain = findChain(deps, id);
  if (chain) return chain;
  throw new HoldfastError("not_found", `${deps.team} has no chain with that id. A message's \`chain_id\` is one.`);
}

/** Call this and `cancelChain` at the chain's home. */
export async function readChain(deps: TeamDeps, id: string): Promise<ChainTree> {
  const [spent] = await fleetOf(deps.platform).spentOnChains([id]);
  return treeOf(deps, chainOf(deps, id), spent);
}

export async function cancelChain(deps: TeamDeps, id: string, actor: string): Promise<ChainTree> {
  const chain = chainOf(deps, id);
  const stop = { code: "cancelled", message: `This chain was cancelled by ${actor}.` } as const;
  deps.db.transaction(() => stopChain(deps, chain, stop));
  const agents = runsOf(deps, id).flatMap((run) => (run.status === "running" ? ownerOf(run.id) : []));
  await Promise.all([
    ...agents.map((agent) => deps.agents.flush(agent)),
    ...chain.peers.map((team) => deps.teams.flush(team)),
  ]);
  return readChain(deps, id);
}

const runsOf = ({ db }: TeamDeps, id: string) =>
  db.select().from(chainRuns).where(eq(chainRuns.chain, id)).orderBy(asc(chainRuns.seq)).all();

function treeOf(deps: TeamDeps, { id, home, origin, info, stop, started, createdAt }: ChainRow, spent = 0): ChainTree {
  const runs = runsOf(deps, id);
  const isActive =
    runs.some(({ status }) => status === "running") ||
    deps.db.select().from(deliveries).where(eq(deliveries.chain, id)).limit(1).get() !== undefined;
  // `Fleet` knows of runs that have not ended, but forgets an idle account. A delegate's cost is in its parent's.
  const ownCosts = runs.filter(({ trigger, cause }) => !(trigger === "delegate" && cause));
  const reported = ownCosts.reduce((sum, { nanos }) => sum + nanos, 0);
  return {
    id,
    team: home,
    origin,
    status: stop ? (stop.code === "cancelled" ? "cancelled" : "stopped") : isActive ? "active" : "quiet",
    error: stop,
    hops: Math.min(info.limits.max_hops, Math.max(0, ...runs.map(({ hop }) => hop))),
    run_count: started,
    cost_usd: toDollars(Math.max(spent, reported)),
    ...info.limits,
    created_at: isoTime(createdAt),
    runs: runs.map(({ id, cause, team, member, trigger, hop, status, nanos }) => ({
      id,
      caused_by: cause,
      agent: ownerOf(id),
      team,
      member,
      trigger,
      hop,
      status,
      cost_usd: toDollars(nanos),
    })),
  };
}
