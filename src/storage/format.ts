import { drizzle } from "drizzle-orm/durable-sqlite";
import { migrate } from "drizzle-orm/durable-sqlite/migrator";

export type Migrations = Parameters<typeof migrate>[1];

/** Drizzle's record of what it has applied. */
export const MIGRATIONS_TABLE = "__drizzle_migrations";

const SEAL = "_sealed";

/** The store cannot be used for now. It is no `HoldfastError`, so an outbox keeps its message and tries again. */
export class StoreClosed extends Error {
  override name = "StoreClosed";
}

/** Goes by name, because an error that has crossed RPC keeps its fields but not its class. */
export const isStoreClosed = (error: unknown): error is StoreClosed =>
  error instanceof Error && error.name === "StoreClosed";

/** A store's format is the number of migrations that it has had. */
export function formatOf(sql: SqlStorage): number {
  if (sql.exec("select 1 from sqlite_master where name = ?", MIGRATIONS_TABLE).toArray().length === 0) return 0;
  return sql.exec<{ applied: number }>(`select count(*) as applied from ${MIGRATIONS_TABLE}`).one().applied;
}

export const latestFormat = ({ journal }: Pick<Migrations, "journal">): number => journal.entries.length;

/** Async in its type only: it has run by the time that it returns. */
export function migrateTo(storage: DurableObjectStorage, { journal, migrations }: Migrations, format: number) {
  return migrate(drizzle(storage), { migrations, journal: { entries: journal.entries.slice(0, format) } });
}

export function assertKnownFormat(what: string, found: number, known: number): void {
  if (found <= known) return;
  throw new StoreClosed(
    `${what} has format ${found}, from a newer release of Holdfast; this one reads up to ${known}. Nothing in it was changed. Run the newer release again.`,
  );
}

/** A sealed object is being restored, and does no work. */
export const isSealed = (kv: SyncKvStorage): boolean => kv.get(SEAL) !== undefined;

export function setSealed(kv: SyncKvStorage, sealed: boolean): void {
  if (sealed) kv.put(SEAL, true);
  else kv.delete(SEAL);
}

export function assertNotSealed(kv: SyncKvStorage): void {
  if (!isSealed(kv)) return;
  throw new StoreClosed("A backup is being restored here. If that has stopped, run `holdfast restore` on it again.");
}
