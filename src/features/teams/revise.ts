import { isDeepStrictEqual } from "node:util";
import { and, eq, inArray, isNull, lt, notInArray } from "drizzle-orm";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { DAY_MS, TEAM_LIMITS } from "../../contract/limits.ts";
import type { Team, TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { auditEntry } from "../../core/index.ts";
import { cancelRuns } from "./chains.ts";
import { fromDefinition, merged, withChange } from "./changes.ts";
import { refusal } from "./check.ts";
import { membershipOf, type TeamDeps, topologyOf } from "./deps.ts";
import { chainRuns, chains, deliveries, lanes, messages, versions } from "./object-schema.ts";
import { agentOfMember, channelsOf, differences, hears, type Topology } from "./topology.ts";
import { viewOfTeam, viewOfVersion } from "./views.ts";

const FACTS_SHOWN = 20;

export interface Author {
  author: string;
  /** These two are for a member's tool call. */
  run?: string;
  key?: string;
}

export async function define(
  deps: TeamDeps,
  definition: TeamDefinition,
  { reset, dryRun, ...by }: Author & { reset: boolean; dryRun: boolean },
): Promise<Team> {
  const defined = fromDefinition(definition);
  if (!deps.state().topology) await deps.checkRoomForTeam();
  if (!dryRun) await checkAgents(deps, agentsNamedIn(defined));
  const { topology: live, defined: last } = deps.state();
  const next = live && last && !reset ? merged(last, defined, live) : defined;
  if (!dryRun) await revise(deps, next, by, { defined });

  const { added, removed } = differences(defined, next);
  const kept = [
    ...removed.map((fact) => `Stays removed, though the definition has it: ${fact}.`),
    ...added.map((fact) => `Stays, though the definition lacks it: ${fact}.`),
  ];
  const view = viewOfTeam(deps, next);
  const remedy = kept.length > 0 ? ["Apply it with `reset` to make the team exactly as defined."] : [];
  return { ...view, warnings: [...view.warnings, ...kept.slice(0, FACTS_SHOWN), ...remedy] };
}

export async function change(
  deps: TeamDeps,
  changes: TeamChange[],
  { baseVersion, ...by }: Author & { baseVersion?: number },
): Promise<Team> {
  const added = changes.flatMap((one) => (one.action === "add_member" ? [one.member, ...one.worker_templates] : []));
  await checkAgents(deps, added);
  const topology = topologyOf(deps);
  const { version } = deps.state();
  if (baseVersion !== undefined && baseVersion !== version)
    throw new HoldfastError("conflict", `${deps.team} is at version ${version} now. Read it, and try again.`);
  const next = changes.reduce(withChange, topology);
  await revise(deps, next, by);
  return viewOfTeam(deps, next);
}

const agentsNamedIn = ({ members }: Topology): string[] =>
  Object.entries(members).flatMap(([name, member]) => [agentOfMember(name, member), ...member.worker_templates]);

export async function checkAgents(deps: TeamDeps, names: string[]): Promise<void> {
  const missing = names.length > 0 ? await deps.missingAgents([...new Set(names)]) : [];
  if (missing.length > 0)
    throw refusal(`There is no agent ${missing.join(", ")}. Make it with \`holdfast push\`, or fix the name.`);
}

/**
 * Makes this the team's next version, unless nothing differs. It is stored before anything is awaited, and the promise
 * settles when those whom it concerns have been tried. `knownTo` is a link whose other end made the change.
 */
export function revise(
  deps: TeamDeps,
  next: Topology,
  { author, run, key }: Author,
  { defined = deps.state().defined, knownTo }: { defined?: Topology | null; knownTo?: string } = {},
): Promise<unknown> {
  const { db, team, now } = deps;
  const state = deps.state();
  const facts = differences(state.topology, next);
  if (facts.added.length + facts.removed.length === 0) return Promise.resolve(deps.save({ ...state, defined }));

  const version = state.version + 1;
  const { told } = db.transaction(() => {
    const row = db
      .insert(versions)
      .values({ version, author, run, key, ...facts, at: now() })
      .returning()
      .get();
    settleLanes(deps, state.topology, next);
    const [members, channels] = [Object.keys(next.members).length, Object.keys(next.channels).length];
    deps.register.add({ name: team, summary: { name: team, version, members, channels } });
    audit(deps, author, "team.changed", { version });
    const told = tellOthers(deps, { before: state.topology ?? emptied(next), next, version, knownTo });
    deps.save({ version, topology: next, defined });
    deps.announce({ event: "team.changed", data: viewOfVersion(row) });
    return { told };
  });
  deps.poke();
  return told;
}

export async function eraseTeam(deps: TeamDeps, author: string): Promise<void> {
  const before = topologyOf(deps);
  const version = deps.state().version + 1;
  await deps.db.transaction(() => {
    cancelRuns(deps);
    for (const table of [messages, deliveries, lanes, chains, chainRuns, versions]) deps.db.delete(table).run();
    deps.register.add({ name: deps.team, summary: null });
    audit(deps, author, "team.deleted", {});
    const told = tellOthers(deps, { before, next: emptied(before), version });
    deps.save({ version, topology: null, defined: null });
    deps.announce({ event: "team.deleted", data: { author } });
    return { told };
  }).told;
}

/** Forgets old messages that nobody is owed, and old chains. */
export function tidy({ db, now }: TeamDeps): void {
  const owed = db.select({ message: deliveries.message }).from(deliveries);
  const isOld = lt(chains.createdAt, now() - TEAM_LIMITS.chainKeptDays * DAY_MS);
  db.delete(messages)
    .where(and(lt(messages.at, now() - TEAM_LIMITS.messageKeptDays * DAY_MS), notInArray(messages.seq, owed)))
    .run();
  db.delete(chainRuns)
    .where(inArray(chainRuns.chain, db.select({ id: chains.id }).from(chains).where(isOld)))
    .run();
  db.delete(chains).where(isOld).run();
}

const emptied = (topology: Topology): Topology => ({ ...topology, members: {}, channels: {} });

function audit({ ledger, team, now }: TeamDeps, actor: string, action: string, details: object): void {
  ledger.add(auditEntry({ actor, action, agent: null, details: { team, ...details } }, now()));
}

/** Nobody is owed a message over an edge that has gone, and a member that has been started gets what has waited. */
function settleLanes({ db }: TeamDeps, before: Topology | null, next: Topology): void {
  const channels = new Set(channelsOf(next));
  for (const { member: name } of db.select().from(lanes).all()) {
    const [was, member] = [before && ownValue(before.members, name), ownValue(next.members, name)];
    const its = eq(deliveries.member, name);
    if (!member || !isDeepStrictEqual(was?.worker, member.worker)) {
      db.delete(deliveries).where(its).run();
      db.delete(lanes).where(eq(lanes.member, name)).run();
      continue;
    }
    for (const { channel } of db.selectDistinct({ channel: deliveries.channel }).from(deliveries).where(its).all()) {
      if (channels.has(channel) && hears(next, name, channel)) continue;
      db.delete(deliveries)
        .where(and(its, eq(deliveries.channel, channel), isNull(deliveries.run)))
        .run();
    }
    if (was?.stopped && !member.stopped)
      db.update(lanes).set({ dueAt: 0, tries: 0 }).where(eq(lanes.member, name)).run();
  }
}

/** Tells each agent whose membership differs, and the other end of each link that does. */
function tellOthers(
  deps: TeamDeps,
  { before, next, version, knownTo }: { before: Topology; next: Topology; version: number; knownTo?: string },
): Promise<unknown> {
  const { team, memberships, teams } = deps;
  const flushes = [deps.register.flush()];
  for (const agent of new Set([...agentsNamedIn(before), ...agentsNamedIn(next)])) {
    const [was, is] = [membershipOf(team, version, before, agent), membershipOf(team, version, next, agent)];
    if (isDeepStrictEqual(was, is) || (was.role ?? is.role) === null) continue;
    memberships.send(is, agent);
    flushes.push(memberships.flush(agent));
  }
  const tellEnds = (kind: "link" | "unlink", having: Topology, lacking: Topology) => {
    for (const [name, { links = [] }] of Object.entries(having.channels)) {
      for (const link of links) {
        if (link === knownTo || ownValue(lacking.channels, name)?.links?.includes(link)) continue;
        const [other = "", channel = ""] = link.split("/");
        teams.send({ kind, channel, from: `${team}/${name}` }, other);
        flushes.push(teams.flush(other));
      }
    }
  };
  tellEnds("link", next, before);
  tellEnds("unlink", before, next);
  return Promise.all(flushes);
}
