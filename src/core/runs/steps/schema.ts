import { isNotNull, isNull } from "drizzle-orm";
import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { RunStatus } from "../../../contract/runs.ts";
import type { SessionSettings } from "../../../contract/sessions.ts";

/** What scheduling a run needs. Everything that happened in it is in its steps. */
export const runs = sqliteTable(
  "runs",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    session: text(),
    status: text().$type<RunStatus>().notNull(),
    /** Whether it counts towards `max_concurrent_runs` while it runs. */
    locks: integer({ mode: "boolean" }).notNull(),
    /** How often a driver has started or resumed it. */
    attempts: integer().notNull(),
    /** When a waiting run is ready again; null if only a message can wake it. */
    wakeAt: integer("wake_at"),
    deadline: integer().notNull(),
    endedAt: integer("ended_at"),
  },
  (table) => [
    index("runs_unfinished").on(table.seq).where(isNull(table.endedAt)),
    index("runs_by_session").on(table.session, table.seq).where(isNotNull(table.session)),
  ],
);

export const steps = sqliteTable("steps", {
  /** The run's `seq` and the step's in one integer, so that a step is one row written and has no index. */
  key: integer().primaryKey(),
  kind: text().notNull(),
  data: text().notNull(),
  at: integer().notNull(),
});

const total = () => integer().notNull().default(0);

/** A session's messages are stored in its runs. */
export const sessions = sqliteTable(
  "sessions",
  {
    name: text().primaryKey(),
    settings: text({ mode: "json" }).$type<SessionSettings>().notNull().default({}),
    forkedFrom: text("forked_from"),
    runCount: integer("run_count").notNull().default(0),
    input_tokens: total(),
    cache_read_tokens: total(),
    cache_write_tokens: total(),
    output_tokens: total(),
    nanos: total(),
    estimated: integer({ mode: "boolean" }).notNull().default(false),
    createdAt: integer("created_at").notNull(),
    updatedAt: integer("updated_at").notNull(),
  },
  (table) => [index("sessions_by_use").on(table.updatedAt, table.name)],
);

/** Idempotency keys, and the ids of deliveries. */
export const runKeys = sqliteTable(
  "run_keys",
  {
    key: text().notNull(),
    fingerprint: text().notNull(),
    runId: text("run_id").notNull(),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [uniqueIndex("run_keys_by_key").on(table.key), index("run_keys_by_expiry").on(table.expiresAt)],
);

/** Prompts and tool lists, stored once under their hash however many runs use them. */
export const texts = sqliteTable("texts", {
  id: text().primaryKey(),
  text: text().notNull(),
});

/** Approvals with `always`. A grant stops applying when the tool's definition changes. */
export const grants = sqliteTable(
  "grants",
  {
    scope: text().notNull(),
    tool: text().notNull(),
    definition: text().notNull(),
    approvalReason: text("ground").notNull(),
  },
  (table) => [uniqueIndex("grants_by_scope").on(table.scope, table.tool, table.definition, table.approvalReason)],
);
