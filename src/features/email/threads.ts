import { inArray } from "drizzle-orm";
import type { Database } from "../../storage/database.ts";
import { derivedId } from "../../storage/ids.ts";
import { mailSessions } from "./schema.ts";

/** Which session a mail belongs to. Some mail programs name only the mail that they answer, so each id is kept. */
export class Threads {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** `ids` are a mail's ancestors and then itself. The nearest that is known decides, or else the first names a session. */
  sessionOf(ids: string[]): string {
    const hashes = ids.map(derivedId);
    const rows = this.#db.select().from(mailSessions).where(inArray(mailSessions.message, hashes)).all();
    const known = new Map(rows.map(({ message, session }) => [message, session]));
    return hashes.map((hash) => known.get(hash)).findLast(Boolean) ?? `email-${hashes[0]}`;
  }

  add(id: string, session: string): void {
    this.#db
      .insert(mailSessions)
      .values({ message: derivedId(id), session })
      .onConflictDoNothing()
      .run();
  }

  erase(): void {
    this.#db.delete(mailSessions).run();
  }
}
