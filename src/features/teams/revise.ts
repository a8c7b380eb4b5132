import { isDeepStrictEqual } from "node:util";
import { and, eq, inArray, isNull, lt, notInArray } from "drizzle-orm";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { DAY_MS, TEAM_LIMITS } from "../../contract/limits.ts";
import type { Team, TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { auditEntry, fleetOf } from "../../core/index.ts";
import { cancelRuns } from "./chains.ts";
import { fromDefinition, merged, withChange } from "./changes.ts";
import { refusal } from "./check.ts";
import { membershipOf, type TeamDeps, topologyOf } from "./deps.ts";
import { chainRuns, chains, deliveries, lanes, messages, versions } from "./object-schema.ts";
import { teamRegistry } from "./registry.ts";
import { agentOfMember, channelsOf, differences, listensTo, type Topology } from "./topology.ts";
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
  if (!deps.state.get().topology) await teamRegistry(deps.platform).checkRoom();
  if (!dryRun) await checkAgents(deps, agentsNamedIn(defined));
  const { topology: live, defined: last } = deps.state.get();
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
  const { version } = deps.state.get();
  if (baseVersion !== undefined && baseVersion !== version)
    throw new HoldfastError("conflict", `${deps.team} is at version ${version} now. Read it, and try again.`);
  const next = changes.reduce(withChange, topology);
  await revise(deps, next, by);
  return viewOfTeam(deps, next);
}

const agentsNamedIn = ({ members }: Topology): string[] =>
  Object.entries(members).flatMap(([name, member]) => [agentOfMember(name, member), ...member.worker_templates]);

export async function checkAgents(deps: TeamDeps, names: string[]): Promise<void> {
  const missing = names.length > 0 ? await fleetOf(deps.platform).missingAgents([...new Set(names)]) : [];
  if (missing.length > 0)
    throw refusal(`There is no agent ${missing.join(", ")}. Make it with \`holdfast push\`, or fix the name.`);
}

/**
 * Stores `next` as the team's next version, unless nothing differs. The write is synchronous, and the promise settles
 * after one attempt to notify everyone affected. `knownTo` is a link whose other end made the change.
 */
export function revise(
  deps: TeamDeps,
  next: Topology,
  { author, run, key }: Author,
  { defined = deps.state.get().defined, knownTo }: { defined?: Topology | null; knownTo?: string } = {},
): Promise<unknown> {
  const { db, team, now } = deps;
  const state = deps.state.get();
  const facts = differences(state.topology, next);
  if (facts.added.length + facts.removed.length === 0) return Promise.resolve(deps.state.set({ ...state, defined }));

  const version = state.version + 1;
  const { notified } = db.transaction(() => {
    const row = db
      .insert(versions)
      .values({ version, author, run, key, ...facts, at: now() })
      .returning()
      .get();
    reconcileLanes(deps, state.topology, next);
    const [members, channels] = [Object.keys(next.members).length, Object.keys(next.channels).length];
    deps.register.add({ name: team, summary: { name: team, version, members, channels } });
    audit(deps, author, "team.changed", { version });
    const notified = notifyOthers(deps, { before: state.topology ?? emptied(next), next, version, knownTo });
    deps.state.set({ version, topology: next, defined });
    deps.announce({ event: "team.changed", data: viewOfVersion(row) });
    return { notified };
  });
  deps.scheduleWork();
  return notified;
}

export async function eraseTeam(deps: TeamDeps, author: string): Promise<void> {
  const before = topologyOf(deps);
  const version = deps.state.get().version + 1;
  await deps.db.transaction(() => {
    cancelRuns(deps);
    for (const table of [messages, deliveries, lanes, chains, chainRuns, versions]) deps.db.delete(table).run();
    deps.register.add({ name: deps.team, summary: null });
    audit(deps, author, "team.deleted", {});
    const notified = notifyOthers(deps, { before, next: emptied(before), version });
    deps.state.set({ version, topology: null, defined: null });
    deps.announce({ event: "team.deleted", data: { author } });
    return { notified };
  }).notified;
}

/** Deletes old messages that have no pending delivery, and old chains. */
export function cleanUp({ db, now }: TeamDeps): void {
  const pending = db.select({ message: deliveries.message }).from(deliveries);
  const isOld = lt(chains.createdAt, now() - TEAM_LIMITS.chainKeptDays * DAY_MS);
  db.delete(messages)
    .where(and(lt(messages.at, now() - TEAM_LIMITS.messageKeptDays * DAY_MS), notInArray(messages.seq, pending)))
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

/** Drops pending messages whose edge was removed, and resumes delivery to members that were started again. */
function reconcileLanes({ db }: TeamDeps, before: Topology | null, next: Topology): void {
  const channels = new Set(channelsOf(next));
  for (const { member: name } of db.select().from(lanes).all()) {
    const [was, member] = [before && ownValue(before.members, name), ownValue(next.members, name)];
    const ofMember = eq(deliveries.member, name);
    if (!member || !isDeepStrictEqual(was?.worker, member.worker)) {
      db.delete(deliveries).where(ofMember).run();
      db.delete(lanes).where(eq(lanes.member, name)).run();
      continue;
    }
    const pending = db.selectDistinct({ channel: deliveries.channel }).from(deliveries).where(ofMember).all();
    for (const { channel } of pending) {
      if (channels.has(channel) && listensTo(next, name, channel)) continue;
      db.delete(deliveries)
        .where(and(ofMember, eq(deliveries.channel, channel), isNull(deliveries.run)))
        .run();
    }
    if (was?.stopped && !member.stopped)
      db.update(lanes).set({ dueAt: 0, tries: 0 }).where(eq(lanes.member, name)).run();
  }
}

/** Notifies each agent whose membership changed, and the other end of each link that changed. */
function notifyOthers(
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
  const notifyLinkedTeams = (kind: "link" | "unlink", having: Topology, lacking: Topology) => {
    for (const [name, { links = [] }] of Object.entries(having.channels)) {
      for (const link of links) {
        if (link === knownTo || ownValue(lacking.channels, name)?.links?.includes(link)) continue;
        const [other = "", channel = ""] = link.split("/");
        teams.send({ kind, channel, from: `${team}/${name}` }, other);
        flushes.push(teams.flush(other));
      }
    }
  };
  notifyLinkedTeams("link", next, before);
  notifyLinkedTeams("unlink", before, next);
  return Promise.all(flushes);
}
