import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import * as z from "zod";
import type { AuditEntry } from "../../contract/access.ts";
import type { Approval, ApprovalFilter } from "../../contract/approvals.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import type { RunFilter, RunSummary } from "../../contract/runs.ts";
import { isAmong } from "../../storage/database.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { toDollars } from "../budget/money.ts";
import type { RunRow } from "./entries.ts";
import { isImported } from "./imported-id.ts";
import { approvals, audit, ledgerRuns } from "./schema.ts";
import type { Ledger } from "./write.ts";

/** The agents that a caller may see; null for all. */
export type Visible = string[] | null;

export const equals = (column: SQLiteColumn, value: string | undefined) =>
  value === undefined ? undefined : eq(column, value);

export const isVisible = (column: SQLiteColumn, agents: Visible) =>
  agents === null ? undefined : isAmong(column, agents);

const Position = z.tuple([z.number(), z.string()]);

/** The parts of a query that pages through a table by time, newest first. */
export function newestFirst(table: { created_at: SQLiteColumn; id: SQLiteColumn }, { limit, cursor }: PageQuery) {
  const after = readCursor(cursor, Position);
  return {
    where: (...filters: (SQL | undefined)[]) =>
      and(...filters, after && sql`(${table.created_at}, ${table.id}) < (${after[0]}, ${after[1]})`),
    order: [desc(table.created_at), desc(table.id)],
    limit: limit + 1,
    page: <Row extends { created_at: number; id: string }, Item>(rows: Row[], item: (row: Row) => Item) =>
      toPage(rows, limit, { position: (row) => [row.created_at, row.id], item }),
  };
}

export const withIsoTime = <Row extends { created_at: number }>({ created_at, ...row }: Row) => ({
  ...row,
  created_at: isoTime(created_at),
});

/** The ledger is for lists; the whole text stays with the agent. */
export const PREVIEW_CHARS = 2000;

export const longestText = ({ input, output }: RunRow): number => Math.max(input.length, output?.length ?? 0);

/** In a row that does not say, a text that fills its preview counts as cut. */
export const isTruncated = (row: RunRow): boolean => row.truncated ?? longestText(row) >= PREVIEW_CHARS;

export function summaryOf(row: RunRow): RunSummary {
  const { revision, truncated, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, ...run } = row;
  return {
    ...run,
    ...(isImported(run.id) && { imported: true as const }),
    usage: { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens },
    cost_usd: toDollars(cost),
    created_at: isoTime(run.created_at),
    ended_at: run.ended_at === null ? null : isoTime(run.ended_at),
  };
}

export async function listRuns(ledger: Ledger, filter: RunFilter, agents: Visible): Promise<Page<RunSummary>> {
  const { where, order, limit, page } = newestFirst(ledgerRuns, filter);
  const matching = where(
    isVisible(ledgerRuns.agent, agents),
    equals(ledgerRuns.agent, filter.agent),
    equals(ledgerRuns.status, filter.status),
    equals(ledgerRuns.trigger, filter.trigger),
    equals(ledgerRuns.parent_run_id, filter.parent_run_id),
    equals(ledgerRuns.session, filter.session),
  );
  return page(
    await ledger
      .select()
      .from(ledgerRuns)
      .where(matching)
      .orderBy(...order)
      .limit(limit),
    (row) => ({ ...summaryOf(row), ...(isTruncated(row) && { truncated: true as const }) }),
  );
}

export async function listApprovals(ledger: Ledger, filter: ApprovalFilter, agents: Visible): Promise<Page<Approval>> {
  const { where, order, limit, page } = newestFirst(approvals, filter);
  const matching = where(
    isVisible(approvals.agent, agents),
    equals(approvals.agent, filter.agent),
    equals(approvals.status, filter.status),
    equals(approvals.run_id, filter.run_id),
  );
  return page(
    await ledger
      .select()
      .from(approvals)
      .where(matching)
      .orderBy(...order)
      .limit(limit),
    ({ approval }) => approval,
  );
}

export async function listAudit(
  ledger: Ledger,
  filter: PageQuery & { agent?: string; action?: string },
): Promise<Page<AuditEntry>> {
  const { where, order, limit, page } = newestFirst(audit, filter);
  const matching = where(equals(audit.agent, filter.agent), equals(audit.action, filter.action));
  return page(
    await ledger
      .select()
      .from(audit)
      .where(matching)
      .orderBy(...order)
      .limit(limit),
    withIsoTime,
  );
}
