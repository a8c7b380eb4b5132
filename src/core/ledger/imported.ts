import { eq } from "drizzle-orm";
import { noSuchRun } from "../../contract/errors.ts";
import type { ImportedRun } from "../../contract/folders.ts";
import type { Run } from "../../contract/runs.ts";
import { qualifyModel } from "../../models/names.ts";
import { isAmong } from "../../storage/database.ts";
import { toNanos } from "../budget/money.ts";
import { importedId, type LedgerEntry } from "./entries.ts";
import { summaryOf } from "./lists.ts";
import { ledgerRuns } from "./schema.ts";
import { type Ledger, writeEntries } from "./write.ts";

/** Adds runs that happened elsewhere. No account paid for them, so they count against no cap. */
export async function importRuns(
  ledger: Ledger,
  { agent, timezone, imported }: { agent: string; timezone: string; imported: ImportedRun[] },
): Promise<{ added: number; known: number }> {
  // A key may be the id of an existing run, if an export is imported into the deployment that made it.
  const ids = imported.flatMap(({ key }) => [key, importedId(agent, key)]);
  const rows = await ledger.select({ id: ledgerRuns.id }).from(ledgerRuns).where(isAmong(ledgerRuns.id, ids));
  const known = new Set(rows.map(({ id }) => id));
  const fresh = new Map(
    imported.filter(({ key }) => !known.has(key) && !known.has(importedId(agent, key))).map((run) => [run.key, run]),
  );

  const days = new Intl.DateTimeFormat("sv-SE", { timeZone: timezone });
  const entries = [...fresh.values()].map((run) => entryOf(agent, run, days));
  await writeEntries(ledger, entries);
  return { added: fresh.size, known: imported.length - fresh.size };
}

function entryOf(agent: string, run: ImportedRun, days: Intl.DateTimeFormat): LedgerEntry {
  const { key, parent_key, status, input, output = null, cost_usd, created_at, duration_ms, ...figures } = run;
  const id = importedId(agent, key);
  const shared = {
    ...figures,
    id,
    agent,
    model: qualifyModel(run.model) ?? run.model,
    cost: toNanos(cost_usd),
    created_at: Date.parse(created_at),
  };
  const calledModel = shared.cost > 0 || run.input_tokens > 0 || run.output_tokens > 0;
  return {
    run: {
      ...shared,
      revision: 1,
      session: null,
      parent_run_id: parent_key === undefined ? null : importedId(agent, parent_key),
      status,
      input,
      output,
      error: null,
      ended_at: shared.created_at + Math.round(duration_ms),
    },
    call: calledModel
      ? { ...shared, run_id: id, paid_by: [], day: days.format(shared.created_at), cache_saved: 0 }
      : undefined,
  };
}

export async function readImported(ledger: Ledger, id: string): Promise<Run> {
  const [row] = await ledger.select().from(ledgerRuns).where(eq(ledgerRuns.id, id));
  if (!row) throw noSuchRun();
  const warnings = ["This run was imported from a log, so it has no steps, and it counts against no cap."];
  return { ...summaryOf(row), waiting: null, tool_calls: [], captures: [], children: [], playbooks: [], warnings };
}
