import { eq } from "drizzle-orm";
import { type AgentHost, proposalIdOf } from "../../core/index.ts";
import { quotedRuns } from "./schema.ts";

export function noteQuote({ db }: AgentHost, quoted: string, reader: string): void {
  db.insert(quotedRuns).values({ quoted, reader }).onConflictDoNothing().run();
}

/** A run that read an erased one holds a copy of its words, so it goes too. What a person has applied stays. */
export function eraseReaders(host: AgentHost, ids: string[]): void {
  const { db, proposals } = host;
  const rows = ids.flatMap((id) => db.delete(quotedRuns).where(eq(quotedRuns.quoted, id)).returning().all());
  const readers = [...new Set(rows.map(({ reader }) => reader))];
  for (const id of readers) proposals.eraseUnapplied(proposalIdOf(id));
  if (readers.length > 0) host.runs.erase(readers);
}
