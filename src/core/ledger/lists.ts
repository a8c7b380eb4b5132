import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import * as z from "zod";
import type { AuditEntry } from "../../contract/access.ts";
import type { Approval, ApprovalFilter } from "../../contract/approvals.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import type { RunFilter, RunSummary } from "../../contract/runs.ts";
import { isAmong } from "../../storage/database.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { toDollars } from "../budget/money.ts";
import { isImported, type RunRow } from "./entries.ts";
import { approvals, audit, ledgerRuns } from "./schema.ts";
import type { Ledger } from "./write.ts";

/** The agents that a caller may see; null for all. */
export type VisibleAgents = string[] | null;

export const equals = (column: SQLiteColumn, value: string | undefined) =>
  value === undefined ? undefined : eq(column, value);

export const isVisible = (column: SQLiteColumn, agents: VisibleAgents) =>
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

type PagedTable = SQLiteTable & { created_at: SQLiteColumn; id: SQLiteColumn };

/** One page of the rows that pass `filters`, newest first. */
export async function listRows<Table extends PagedTable, Item>(
  ledger: Ledger,
  { table, query, filters = [] }: { table: Table; query: PageQuery; filters?: (SQL | undefined)[] },
  item: (row: Table["$inferSelect"]) => Item,
): Promise<Page<Item>> {
  const { where, order, limit, page } = newestFirst(table, query);
  const matching = ledger
    .select()
    .from<SQLiteTable>(table)
    .where(where(...filters));
  // Drizzle cannot work out the row type of a table that is a type parameter.
  const rows = (await matching.orderBy(...order).limit(limit)) as (Table["$inferSelect"] & {
    created_at: number;
    id: string;
  })[];
  return page(rows, item);
}

export const withIsoTime = <Row extends { created_at: number }>({ created_at, ...row }: Row) => ({
  ...row,
  created_at: isoTime(created_at),
});

/** The ledger stores previews for lists. The full text stays with the agent. */
export const PREVIEW_CHARS = 2000;

export const longestText = ({ input, output }: RunRow): number => Math.max(input.length, output?.length ?? 0);

/** If the row does not record it, a text that fills its preview counts as truncated. */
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

export function listRuns(ledger: Ledger, query: RunFilter, agents: VisibleAgents): Promise<Page<RunSummary>> {
  const columns = ["agent", "status", "trigger", "parent_run_id", "session"] as const;
  const filters = [
    isVisible(ledgerRuns.agent, agents),
    ...columns.map((name) => equals(ledgerRuns[name], query[name])),
  ];
  const item = (row: RunRow) => ({ ...summaryOf(row), ...(isTruncated(row) && { truncated: true as const }) });
  return listRows(ledger, { table: ledgerRuns, query, filters }, item);
}

export function listApprovals(ledger: Ledger, query: ApprovalFilter, agents: VisibleAgents): Promise<Page<Approval>> {
  const columns = ["agent", "status", "run_id"] as const;
  const filters = [isVisible(approvals.agent, agents), ...columns.map((name) => equals(approvals[name], query[name]))];
  return listRows(ledger, { table: approvals, query, filters }, ({ approval }) => approval);
}

export function listAudit(
  ledger: Ledger,
  query: PageQuery & { agent?: string; action?: string },
): Promise<Page<AuditEntry>> {
  const filters = [equals(audit.agent, query.agent), equals(audit.action, query.action)];
  return listRows(ledger, { table: audit, query, filters }, withIsoTime);
}
