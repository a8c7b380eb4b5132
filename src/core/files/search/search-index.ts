import { and, eq, inArray, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import type { SearchArea } from "../../../contract/memory.ts";
import { type Database, isAmong, lazily } from "../../../storage/database.ts";
import { passages, searchProgress } from "./schema.ts";
import { fromIndexed, toIndexed, toMatch, toPassages } from "./words.ts";

const TITLE_WEIGHT = 3;
const SNIPPET_WORDS = 48;
const SNIPPET_CHARS = 600;

/** Marks count as letters, or words in Hindi would fall apart; symbols do, so that an emoji can be found. */
const CREATE = `create virtual table if not exists passage_text using fts5(title, body,
  tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* So'")`;
/** For backups. */
export const PASSAGE_TEXT = { name: "passage_text", create: CREATE, follows: "passages" };
/** The pages of the index that `purge` rewrites in one step. */
const PAGES_PER_MERGE = 500;

type Passage = typeof passages.$inferSelect;

export type Entry = Pick<Passage, "area" | "item" | "owner" | "at"> &
  Partial<Pick<Passage, "session" | "source" | "page" | "time" | "weight">> & { title: string; body: string };

/** Limits what a search may find. A search without one is for the agent's owner, and finds everything. */
export interface SearchScope {
  /** Whose private entries it finds. */
  owners: readonly string[];
  session: string | null;
  /** Whether it finds the runs of other sessions, and those that had none. */
  allSessions: boolean;
}

export interface SearchResult extends Passage {
  score: number;
  snippet(): string;
}

const param = sql.placeholder;

/** One agent's full-text index. Change it in the transaction that changes what it covers. */
export class SearchIndex {
  readonly #db: Database;
  readonly #idsOf = lazily(() =>
    this.#db
      .select({ id: passages.id })
      .from(passages)
      .where(eq(passages.item, param("item")))
      .prepare(),
  );

  constructor(db: Database) {
    this.#db = db;
    db.run(sql.raw(CREATE));
  }

  has(item: string): boolean {
    return this.#idsOf().all({ item }).length > 0;
  }

  add({ title, body, weight = 1, ...about }: Entry): void {
    for (const text of toPassages(body)) {
      const { id } = this.#db
        .insert(passages)
        .values({ ...about, weight })
        .returning({ id: passages.id })
        .get();
      this.#db.run(sql`insert into passage_text (rowid, title, body) values (${id}, ${toIndexed(title)}, ${text})`);
    }
  }

  remove(item: string): void {
    if (this.has(item)) this.#removeWhere(eq(passages.item, item));
  }

  removeOwner(owner: string): void {
    this.#removeWhere(eq(passages.owner, owner));
  }

  removeSession(session: string): void {
    this.#removeWhere(eq(passages.session, session));
  }

  erase(): void {
    this.#db.run(sql`drop table passage_text`);
    this.#db.run(sql.raw(CREATE));
    for (const table of [passages, searchProgress]) this.#db.delete(table).run();
  }

  /**
   * A removed row's words cannot be found, but stay on disk until their segment is merged. This merges all segments.
   * FTS5's `secure-delete` would make every edit of a file several times slower.
   */
  async purge(): Promise<void> {
    const changes = () => this.#db.all<{ total: number }>(sql`select total_changes() as total`)[0]?.total ?? 0;
    // A negative count starts a full merge, and a positive one continues it.
    for (let pages = -PAGES_PER_MERGE; ; pages = PAGES_PER_MERGE) {
      const before = changes();
      this.#db.run(sql`insert into passage_text (passage_text, rank) values ('merge', cast(${pages} as integer))`);
      if (changes() - before < 2) return;
      await new Promise((resolve) => setTimeout(resolve));
    }
  }

  /** The best passage of each file or run, best first. */
  find(
    query: string,
    { area, reader, limit }: { area?: SearchArea; reader?: SearchScope; limit: number },
  ): SearchResult[] {
    const match = toMatch(query);
    if (match === undefined) return [];
    const allowed = and(area && eq(passages.area, area), reader && visibleTo(reader)) ?? sql`true`;
    const best = this.#db.all<{ id: number; score: number }>(sql`
      with hits as materialized (
        select ${passages.id} as id, ${passages.item} as item,
          -bm25(passage_text, ${TITLE_WEIGHT}, 1) * ${passages.weight} as score
        from passage_text cross join ${passages} on ${passages.id} = passage_text.rowid
        where passage_text match ${match} and ${allowed})
      select id, max(score) as score from hits group by item order by score desc, id desc limit ${limit}`);

    const ids = best.map(({ id }) => id);
    const rows = this.#db.select().from(passages).where(isAmong(passages.id, ids)).all();
    const byId = new Map(rows.map((row) => [row.id, row]));
    return best.flatMap(({ id, score }) => {
      const row = byId.get(id);
      return row ? { ...row, score, snippet: () => this.#snippet(id, match) } : [];
    });
  }

  /** The text around the matches; its beginning if only the title matches; the title if there is no text. */
  #snippet(id: number, match: string): string {
    const [row] = this.#db.all<{ title: string; text: string }>(sql`
      select title, snippet(passage_text, 1, '', '', '…', ${SNIPPET_WORDS}) as text
      from passage_text where passage_text match ${match} and rowid = cast(${id} as integer)`);
    return fromIndexed(row?.text || row?.title || "")
      .slice(0, SNIPPET_CHARS)
      .toWellFormed()
      .trim();
  }

  #removeWhere(condition: SQL): void {
    this.#db.run(sql`delete from passage_text where rowid in (select id from ${passages} where ${condition})`);
    this.#db.delete(passages).where(condition).run();
  }
}

function visibleTo({ owners, session, allSessions }: SearchScope): SQL | undefined {
  const isOwn = or(ne(passages.area, "sessions"), session === null ? undefined : eq(passages.session, session));
  return or(inArray(passages.owner, [...owners]), and(isNull(passages.owner), allSessions ? undefined : isOwn));
}
