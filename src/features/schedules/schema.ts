import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ScheduleHealth, Slot } from "../../contract/schedules.ts";
import type { ScheduleSpec } from "./config.ts";
import type { Timing } from "./timing.ts";

/** A slot that waits for the previous run to end before it starts its own. */
export interface PendingSlot {
  seq: number;
  at: number;
  outcome: "started" | "caught_up";
}

/** Each schedule's state. It has its own copy of the timing, so that the alarm needs no compiled spec. */
export const schedules = sqliteTable("schedules", {
  name: text().primaryKey(),
  /** The last revision that was sent to the ledger. */
  revision: integer().notNull(),
  timing: text({ mode: "json" }).$type<Timing>().notNull(),
  overlap: text().$type<ScheduleSpec["overlap"]>().notNull(),
  paused: integer({ mode: "boolean" }).notNull(),
  /** The first slot that has not been handled. */
  nextAt: integer("next_at"),
  /** The sequence number of its latest slot. */
  seq: integer().notNull(),
  pending: text("owed", { mode: "json" }).$type<PendingSlot[]>().notNull(),
  /** Its runs that have not ended, oldest first. */
  running: text({ mode: "json" }).$type<{ id: string; since: number }[]>().notNull(),
  health: text().$type<ScheduleHealth>().notNull(),
  problem: text(),
  lastRunId: text("last_run_id"),
  lastEndedAt: integer("last_ended_at"),
  lastSuccessAt: integer("last_success_at"),
});
export type ScheduleState = typeof schedules.$inferSelect;

export const slots = sqliteTable(
  "schedule_slots",
  {
    schedule: text().notNull(),
    seq: integer().notNull(),
    at: integer().notNull(),
    outcome: text().$type<Slot["outcome"]>().notNull(),
    reason: text(),
    runId: text("run_id"),
  },
  (table) => [primaryKey({ columns: [table.schedule, table.seq] })],
);

/** A timer that has fired or been cancelled stays until it no longer counts towards `max_per_day`. */
export const timers = sqliteTable(
  "timers",
  {
    id: text().primaryKey(),
    /** Null once it has fired or been cancelled. */
    dueAt: integer("due_at"),
    input: text().notNull(),
    session: text(),
    setBy: text("set_by").notNull(),
    setAt: integer("set_at").notNull(),
  },
  (table) => [index("timers_by_due").on(table.dueAt, table.id)],
);
