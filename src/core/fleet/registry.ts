import * as z from "zod";
import type { AgentSummary } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Database } from "../../storage/database.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { Caps } from "../budget/holds.ts";
import type { Registration } from "./messages.ts";
import { agents } from "./schema.ts";

export type Candidate = Pick<Registration, "name" | "description" | "keywords" | "model" | "paused">;

/** Every agent that exists, with its caps. */
export class AgentRegistry {
  readonly #db: Database;
  readonly #agents: Map<string, Registration>;

  constructor(db: Database) {
    this.#db = db;
    this.#agents = new TransactionalMap(db);
    for (const row of db.select().from(agents).all()) this.#agents.set(row.name, row);
  }

  /** Ignored if a later revision is known already. */
  update(agent: Registration): void {
    if (agent.revision <= (this.#agents.get(agent.name)?.revision ?? 0)) return;
    this.#db.insert(agents).values(agent).onConflictDoUpdate({ target: agents.name, set: agent }).run();
    this.#agents.set(agent.name, agent);
  }

  /** Throws for an agent whose registration is still on its way: its call must wait, since its caps are unknown. */
  capsOf(name: string): Caps {
    const agent = this.#agents.get(name);
    if (!agent) throw new Error(`Agent ${name} is not registered yet`);
    return agent.caps;
  }

  has(name: string): boolean {
    return this.#agents.get(name)?.deleted === false;
  }

  /** In order, deleted agents included. */
  names(): string[] {
    return [...this.#agents.keys()].sort();
  }

  existing(): string[] {
    return this.names().filter((name) => this.has(name));
  }

  /** Call it before an agent's first commit. */
  checkRoom(): void {
    if (this.#agents.size < LIMITS.agents || this.existing().length < LIMITS.agents) return;
    throw new HoldfastError("too_large", `There are ${LIMITS.agents} agents, which is the most. Delete one first.`);
  }

  /** What a goal is routed by, in order of name. */
  candidates(visible: string[] | null): Candidate[] {
    return this.existing()
      .flatMap((name) => ((visible?.includes(name) ?? true) ? (this.#agents.get(name) ?? []) : []))
      .map(({ name, description, keywords, model, paused }) => ({ name, description, keywords, model, paused }));
  }

  list({ limit, cursor }: PageQuery, visible: string[] | null): Page<AgentSummary> {
    const after = readCursor(cursor, z.string()) ?? "";
    const rows = (visible ? [...new Set(visible)].sort() : this.names())
      .flatMap((name) => this.#agents.get(name) ?? [])
      .filter(({ name, deleted }) => name > after && !deleted);
    return toPage(rows, limit, {
      position: ({ name }) => name,
      item: ({ name, description, model, paused }) => ({ name, description, model, paused }),
    });
  }
}
