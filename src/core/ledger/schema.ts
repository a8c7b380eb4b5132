import { isNotNull, sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Approval, ApprovalStatus } from "../../contract/approvals.ts";
import type { ErrorObject, Scope } from "../../contract/fields.ts";
import type { RunStatus } from "../../contract/runs.ts";

// D1. Times are milliseconds, money is nano-dollars. Every list is read newest first, so each filter has an index.

const usage = () => ({
  input_tokens: integer().notNull(),
  cache_read_tokens: integer().notNull(),
  cache_write_tokens: integer().notNull(),
  output_tokens: integer().notNull(),
});

/** Erasing a run gives its row the highest revision. The number is inlined, since a partial index takes no parameters. */
export const IS_ERASED_UNFINISHED = sql.raw(`ended_at is null and revision = ${Number.MAX_SAFE_INTEGER}`);

export const ledgerRuns = sqliteTable(
  "runs",
  {
    id: text().primaryKey(),
    /** Rows may arrive twice or late; the highest revision stays. */
    revision: integer().notNull(),
    agent: text().notNull(),
    session: text(),
    parent_run_id: text(),
    trigger: text().notNull(),
    status: text().$type<RunStatus>().notNull(),
    input: text().notNull(),
    output: text(),
    error: text({ mode: "json" }).$type<ErrorObject>(),
    model: text().notNull(),
    ...usage(),
    cost: integer().notNull(),
    cost_estimated: integer({ mode: "boolean" }).notNull(),
    created_at: integer().notNull(),
    ended_at: integer(),
    /** Whether `input` or `output` was truncated. Null if that was not recorded, as in release 0.1.0. */
    truncated: integer({ mode: "boolean" }),
  },
  (table) => [
    index("runs_by_time").on(table.created_at, table.id),
    index("runs_by_agent").on(table.agent, table.created_at, table.id),
    index("runs_by_status").on(table.status, table.created_at, table.id),
    index("runs_by_trigger").on(table.trigger, table.created_at, table.id),
    index("runs_by_parent").on(table.parent_run_id, table.created_at, table.id).where(isNotNull(table.parent_run_id)),
    index("runs_by_session").on(table.session, table.created_at, table.id).where(isNotNull(table.session)),
    index("runs_erased_unfinished").on(table.id).where(IS_ERASED_UNFINISHED),
  ],
);

/** One row per model call, so totals count each call once. */
export const calls = sqliteTable(
  "calls",
  {
    id: text().primaryKey(),
    run_id: text().notNull(),
    agent: text().notNull(),
    /** Every agent whose accounts paid: the caller, and those that delegated to it. */
    paid_by: text({ mode: "json" }).$type<string[]>().notNull(),
    trigger: text().notNull(),
    model: text().notNull(),
    /** In the fleet's time zone, as stamped on the hold. */
    day: text().notNull(),
    ...usage(),
    cost: integer().notNull(),
    cost_estimated: integer({ mode: "boolean" }).notNull(),
    cache_saved: integer().notNull(),
    created_at: integer().notNull(),
  },
  (table) => [index("calls_by_day").on(table.day), index("calls_by_agent").on(table.agent, table.day)],
);

export const approvals = sqliteTable(
  "approvals",
  {
    id: text().primaryKey(),
    revision: integer().notNull(),
    agent: text().notNull(),
    run_id: text().notNull(),
    status: text().$type<ApprovalStatus>().notNull(),
    approval: text({ mode: "json" }).$type<Approval>().notNull(),
    created_at: integer().notNull(),
  },
  (table) => [
    index("approvals_by_time").on(table.created_at, table.id),
    index("approvals_by_status").on(table.status, table.created_at, table.id),
    index("approvals_by_agent").on(table.agent, table.created_at, table.id),
    index("approvals_by_run").on(table.run_id),
  ],
);

export const audit = sqliteTable(
  "audit",
  {
    id: text().primaryKey(),
    actor: text().notNull(),
    action: text().notNull(),
    agent: text(),
    details: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
    created_at: integer().notNull(),
  },
  (table) => [index("audit_by_time").on(table.created_at, table.id)],
);

export const tokens = sqliteTable("tokens", {
  id: text().primaryKey(),
  /** SHA-256. A token is 256 random bits, so a slow hash would add nothing. */
  hash: text().notNull().unique(),
  name: text().notNull(),
  scopes: text({ mode: "json" }).$type<Scope[]>().notNull(),
  agents: text({ mode: "json" }).$type<string[]>(),
  created_at: integer().notNull(),
  /** The token was restored from a backup, and may have been revoked after that backup was made. */
  suspended: integer({ mode: "boolean" }).notNull().default(false),
});

export const secrets = sqliteTable("secrets", {
  name: text().primaryKey(),
  /** AES-256-GCM, as base64 of the nonce and the ciphertext. */
  sealed: text().notNull(),
  updated_at: integer().notNull(),
});
