import { z } from "zod";
import type { Page, PageQuery } from "../contract/fields.ts";
import type { TeamSummary } from "../contract/teams.ts";
import { readCursor, toPage } from "../storage/paging.ts";

const PREFIX = "team/";
const SWEPT = "teams-swept";
const TEAMS_A_SWEEP = 10;

/** Every team that exists. */
export class TeamRegister {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  update({ name, summary }: { name: string; summary: TeamSummary | null }): void {
    if (summary) this.#kv.put(PREFIX + name, summary);
    else this.#kv.delete(PREFIX + name);
  }

  list({ limit, cursor }: PageQuery): Page<TeamSummary> {
    const teams = this.#after(readCursor(cursor, z.string()) ?? "", limit + 1);
    return toPage(teams, limit, { position: ({ name }) => name, item: (team) => team });
  }

  names(): string[] {
    return Array.from(this.#kv.list({ prefix: PREFIX }), ([key]) => key.slice(PREFIX.length));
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
