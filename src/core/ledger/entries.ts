import { derivedId, randomId } from "../../storage/ids.ts";
import type { Charge } from "../budget/bounds.ts";
import type { approvals, audit, calls, ledgerRuns } from "./schema.ts";

/** A row that release 0.1.0 left in an outbox has no `truncated`. */
export type RunRow = Omit<typeof ledgerRuns.$inferSelect, "truncated"> & { truncated?: boolean | null };
export type CallRow = typeof calls.$inferSelect;
export type AuditRow = typeof audit.$inferSelect;

/** What one change adds to the ledger. Writing it twice changes nothing. A feature adds its own fields. */
export interface LedgerEntry {
  run?: RunRow;
  call?: CallRow;
  approval?: typeof approvals.$inferSelect;

  audit?: AuditRow;
  /** Erases the text of an agent's runs up to a time, and keeps their costs. */
  erase?: { agent: string; until: number };
  /** The same, for these runs. */
  eraseRuns?: { ids: string[] };
}

export function auditEntry(entry: Omit<AuditRow, "id" | "created_at">, now: number): LedgerEntry {
  return { audit: { ...entry, id: randomId(), created_at: now } };
}

export const chargeColumns = ({ usage, nanos, estimated, cacheSavedNanos }: Charge) => ({
  ...usage,
  cost: nanos,
  cost_estimated: estimated,
  cache_saved: cacheSavedNanos,
});

/** Marks the id of an imported run. Such a run exists only in the ledger. */
export const IMPORTED = ".imported-";

export const importedId = (agent: string, key: string): string => `${agent}${IMPORTED}${derivedId(key)}`;

export const isImported = (id: string): boolean => id.includes(IMPORTED);
