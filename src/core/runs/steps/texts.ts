import { between, eq, gt, type SQL, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Database, isAmong } from "../../../storage/database.ts";
import { derivedId } from "../../../storage/ids.ts";
import { texts } from "./schema.ts";

const CHARS_IN_MEMORY = 2_000_000;
const PAGE_TEXTS = 20;
/** Follows the owner in the id of a text that holds private notes. */
const SEPARATOR = "/";

/** Keeps each distinct prompt block and tool list once, so that a run records them by id. */
export class Texts {
  readonly #db: Database;
  readonly #ids = new LRUCache<string, string>({
    maxSize: CHARS_IN_MEMORY,
    sizeCalculation: (_, text) => text.length + 1,
  });
  readonly #texts = new LRUCache<string, string>({
    maxSize: CHARS_IN_MEMORY,
    sizeCalculation: (text) => text.length + 1,
  });

  constructor(db: Database) {
    this.#db = db;
  }

  /** Call it outside a transaction: a rollback would leave an id in memory that names nothing. */
  put(text: string, owner?: string): string {
    const key = owner === undefined ? text : `${owner}${SEPARATOR}${text}`;
    const cached = this.#ids.get(key);
    if (cached) return cached;
    const id = owner === undefined ? derivedId(text) : `${owner}${SEPARATOR}${derivedId(text)}`;
    this.#db
      .insert(texts)
      .values({ id, text: JSON.stringify(text) })
      // A text that `rewrite` has changed is put back if runs are given it again.
      .onConflictDoUpdate({ target: texts.id, set: { text: sql`excluded.text` }, setWhere: sql`text != excluded.text` })
      .run();
    this.#ids.set(key, id);
    this.#texts.set(id, text);
    return id;
  }

  get(id: string): string {
    const cached = this.#texts.get(id);
    if (cached !== undefined) return cached;
    const row = this.#db.select().from(texts).where(eq(texts.id, id)).get();
    if (!row && id.includes(SEPARATOR)) return "[ERASED]";
    if (!row) throw new Error(`The stored text ${id} is missing`);
    const text: string = JSON.parse(row.text);
    this.#texts.set(id, text);
    return text;
  }

  /** Passes every text through `edit`, a few at a time. Each keeps its id. */
  async rewrite(edit: (text: string) => string): Promise<void> {
    for (let after: string | undefined = ""; after !== undefined; await new Promise((resolve) => setTimeout(resolve))) {
      const rows = this.#db.select().from(texts).where(gt(texts.id, after)).orderBy(texts.id).limit(PAGE_TEXTS).all();
      for (const { id, text } of rows) {
        const edited = JSON.stringify(edit(JSON.parse(text)));
        if (edited === text) continue;
        this.#db.update(texts).set({ text: edited }).where(eq(texts.id, id)).run();
        this.#clearMemory();
      }
      after = rows.at(-1)?.id;
    }
  }

  /** Erases the texts that were put for this owner. */
  forget(owner: string): void {
    this.#delete(between(texts.id, `${owner}${SEPARATOR}`, `${owner}${SEPARATOR}~`));
  }

  remove(ids: string[]): void {
    this.#delete(isAmong(texts.id, ids));
  }

  erase(): void {
    this.#delete();
  }

  #delete(where?: SQL): void {
    this.#db.delete(texts).where(where).run();
    this.#clearMemory();
  }

  #clearMemory(): void {
    this.#ids.clear();
    this.#texts.clear();
  }
}
