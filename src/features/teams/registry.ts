import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { TeamSummary } from "../../contract/teams.ts";
import { type FleetHost, fleetMethods } from "../../core/index.ts";
import { refuseSealed } from "../../storage/format.ts";
import { readCursor, toPage } from "../../storage/paging.ts";

const PREFIX = "team/";
const DELETED = "deleted-team/";
const SWEPT = "teams-swept";
const TEAMS_A_SWEEP = 10;

/** Every team that exists, and the names of those that did. */
export class TeamRegistry {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  update({ name, summary }: { name: string; summary: TeamSummary | null }): void {
    this.#kv.put((summary ? PREFIX : DELETED) + name, summary ?? true);
    this.#kv.delete((summary ? DELETED : PREFIX) + name);
  }

  list({ limit, cursor }: PageQuery): Page<TeamSummary> {
    const teams = this.#after(readCursor(cursor, z.string()) ?? "", limit + 1);
    return toPage(teams, limit, { position: ({ name }) => name, item: (team) => team });
  }

  /** Call it before a team's first version. */
  checkRoom(): void {
    if (this.#after("", LIMITS.teams).length < LIMITS.teams) return;
    throw new HoldfastError("too_large", `There are ${LIMITS.teams} teams, which is the most. Delete one first.`);
  }

  /** Deleted ones too. */
  names(): string[] {
    return [PREFIX, DELETED].flatMap((prefix) =>
      Array.from(this.#kv.list({ prefix }), ([key]) => key.slice(prefix.length)),
    );
  }

  /** The teams whose turn it is to be woken. */
  nextSweep(): string[] {
    const last = this.#kv.get<string>(SWEPT) ?? "";
    const names = this.#after(last, TEAMS_A_SWEEP).map(({ name }) => name);
    const next = names[TEAMS_A_SWEEP - 1] ?? "";
    if (next !== last) this.#kv.put(SWEPT, next);
    return names;
  }

  #after(name: string, limit: number): TeamSummary[] {
    const entries = this.#kv.list<TeamSummary>({ prefix: PREFIX, startAfter: PREFIX + name, limit });
    return Array.from(entries, ([, team]) => team);
  }
}

function registryOf({ ctx }: FleetHost): TeamRegistry {
  refuseSealed(ctx.storage.kv);
  return new TeamRegistry(ctx.storage.kv);
}

export const teamRegistry = fleetMethods("teams", {
  update(fleet, entries: Parameters<TeamRegistry["update"]>[0][]) {
    for (const entry of entries) registryOf(fleet).update(entry);
  },
  list: (fleet, query: PageQuery) => registryOf(fleet).list(query),
  checkRoom: (fleet) => registryOf(fleet).checkRoom(),
  names: (fleet) => registryOf(fleet).names(),
  nextSweep: (fleet) => registryOf(fleet).nextSweep(),
});
