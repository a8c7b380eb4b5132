import { and, eq, lte, type Query } from "drizzle-orm";
import { type Ledger, type LedgerEntry, upsert } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { type AlertRow, alerts } from "./ledger-schema.ts";

declare module "../../core/index.ts" {
  interface LedgerEntry {
    alert?: AlertRow;
    /** Erases only the alerts. Erasing a run freezes its row, so only its agent may ask for that. */
    eraseAlerts?: { agent: string; until: number } | { runs: string[] };
  }
}

/** The other columns record acknowledgements and snoozes, which a new revision must not overwrite. */
const REVISED_COLUMNS = ["revision", "count", "deliveries", "last_at"];

export function alertQueries(ledger: Ledger, entries: LedgerEntry[]): Query[] {
  const rows = entries.flatMap(({ alert }) => alert ?? []);
  const erasures = entries.flatMap(({ erase, eraseRuns, eraseAlerts }) => [
    erase,
    eraseRuns && { runs: eraseRuns.ids },
    eraseAlerts,
  ]);
  return [
    ...upsert(ledger, alerts, rows, REVISED_COLUMNS),
    ...erasures.flatMap((which) => (which ? deleteAlerts(ledger, which).toSQL() : [])),
  ];
}

function deleteAlerts(ledger: Ledger, which: NonNullable<LedgerEntry["eraseAlerts"]>) {
  const matching =
    "runs" in which
      ? isAmong(alerts.run_id, which.runs)
      : and(eq(alerts.agent, which.agent), lte(alerts.created_at, which.until));
  return ledger.delete(alerts).where(matching);
}
