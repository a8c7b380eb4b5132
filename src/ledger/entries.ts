import type { NewAlert } from "../contract/alerts.ts";
import { derivedId, randomId } from "../storage/ids.ts";
import type { alerts, approvals, audit, calls, runs } from "./schema.ts";

export type RunRow = typeof runs.$inferSelect;
export type CallRow = typeof calls.$inferSelect;
export type AlertRow = typeof alerts.$inferInsert;
export type AuditRow = typeof audit.$inferSelect;

/** What one change adds to the ledger. Writing it twice changes nothing. */
export interface LedgerEntry {
  run?: RunRow;
  call?: CallRow;
  approval?: typeof approvals.$inferSelect;
  alert?: AlertRow;
  audit?: AuditRow;
  /** Blanks what an agent's runs said, up to a time, and keeps what they cost. */
  erase?: { agent: string; until: number };
}

export function alertEntry(alert: NewAlert, now: number): LedgerEntry {
  return { alert: { ...alert, id: derivedId(alert.id), created_at: now } };
}

export function auditEntry(entry: Omit<AuditRow, "id" | "created_at">, now: number): LedgerEntry {
  return { audit: { ...entry, id: randomId(), created_at: now } };
}

export function parkedEntry(
  row: { id: number; destination: string; reason: string },
  agent: string | null,
  now: number,
): LedgerEntry {
  const message = `A message to ${row.destination} was refused for good, and is kept unsent: ${row.reason}`;
  return alertEntry(
    { id: `outbox.parked/${agent}/${row.id}/${now}`, type: "outbox.parked", agent, run_id: null, message, data: row },
    now,
  );
}
