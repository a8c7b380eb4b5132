import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { TeamSummary } from "../../contract/teams.ts";
import { type FleetHost, fleetMethods } from "../../core/index.ts";
import { assertNotSealed } from "../../storage/format.ts";
import { readCursor, toPage } from "../../storage/paging.ts";

const PREFIX = "team/";
const DELETED = "deleted-team/";
const SWEPT = "teams-swept";
const TEAMS_PER_SWEEP = 10;

/** Every team that exists, and the names of those that were deleted. */
export const teamRegistry = fleetMethods("teams", {
  update(fleet, entries: { name: string; summary: TeamSummary | null }[]): void {
    const kv = kvOf(fleet);
    for (const { name, summary } of entries) {
      kv.put((summary ? PREFIX : DELETED) + name, summary ?? true);
      kv.delete((summary ? DELETED : PREFIX) + name);
    }
  },

  list(fleet, { limit, cursor }: PageQuery): Page<TeamSummary> {
    const teams = teamsAfter(kvOf(fleet), readCursor(cursor, z.string()) ?? "", limit + 1);
    return toPage(teams, limit, { position: ({ name }) => name, item: (team) => team });
  },

  /** Call it before a team's first version. */
  checkRoom(fleet): void {
    if (teamsAfter(kvOf(fleet), "", LIMITS.teams).length < LIMITS.teams) return;
    throw new HoldfastError("too_large", `There are ${LIMITS.teams} teams, which is the most. Delete one first.`);
  },

  /** Includes deleted teams. */
  names(fleet): string[] {
    const kv = kvOf(fleet);
    return [PREFIX, DELETED].flatMap((prefix) => Array.from(kv.list({ prefix }), ([key]) => key.slice(prefix.length)));
  },

  /** Returns the next teams to sweep, round-robin. */
  nextSweep(fleet): string[] {
    const kv = kvOf(fleet);
    const last = kv.get<string>(SWEPT) ?? "";
    const names = teamsAfter(kv, last, TEAMS_PER_SWEEP).map(({ name }) => name);
    const next = names[TEAMS_PER_SWEEP - 1] ?? "";
    if (next !== last) kv.put(SWEPT, next);
    return names;
  },
});

function kvOf({ ctx }: FleetHost): SyncKvStorage {
  assertNotSealed(ctx.storage.kv);
  return ctx.storage.kv;
}

const teamsAfter = (kv: SyncKvStorage, name: string, limit: number): TeamSummary[] =>
  Array.from(kv.list<TeamSummary>({ prefix: PREFIX, startAfter: PREFIX + name, limit }), ([, team]) => team);
