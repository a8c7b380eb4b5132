import { randomId } from "../../storage/ids.ts";
import type { Charge } from "../budget/bounds.ts";
import type { alerts, approvals, audit, calls, runs, schedules } from "./schema.ts";

/** One that 0.1.0 left in an outbox has no `truncated`. */
export type RunRow = Omit<typeof runs.$inferSelect, "truncated"> & { truncated?: boolean | null };
export type CallRow = typeof calls.$inferSelect;
export type AlertRow = typeof alerts.$inferInsert;
export type AuditRow = typeof audit.$inferSelect;

/** What one change adds to the ledger. Writing it twice changes nothing. */
export interface LedgerEntry {
  run?: RunRow;
  call?: CallRow;
  approval?: typeof approvals.$inferSelect;
  schedule?: typeof schedules.$inferSelect;
  alert?: AlertRow;
  audit?: AuditRow;
  /** Blanks what an agent's runs and alerts said, up to a time, and keeps what they cost. */
  erase?: { agent: string; until: number };
  /** The same, for these runs. */
  eraseRuns?: { ids: string[] };
  /** Only the alerts. Blanking freezes a run's row, so only its agent may ask for that, after the run's last change. */
  eraseAlerts?: { agent: string; until: number } | { runs: string[] };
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
