import { inArray } from "drizzle-orm";
import type { Database } from "../../storage/database.ts";
import { derivedId } from "../../storage/ids.ts";
import { mailSessions } from "./schema.ts";

// Some mail clients name only the mail that they reply to, so the session of every mail in a thread is stored.

/** `ids` are a mail's ancestors and then itself. The nearest known id decides, or else the first names a new session. */
export function sessionOfThread(db: Database, ids: string[]): string {
  const hashes = ids.map(derivedId);
  const rows = db.select().from(mailSessions).where(inArray(mailSessions.message, hashes)).all();
  const sessions = new Map(rows.map(({ message, session }) => [message, session]));
  return hashes.map((hash) => sessions.get(hash)).findLast(Boolean) ?? `email-${hashes[0]}`;
}

export function addToThread(db: Database, id: string, session: string): void {
  db.insert(mailSessions)
    .values({ message: derivedId(id), session })
    .onConflictDoNothing()
    .run();
}
