import { integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AccountLimit, Payer } from "./holds.ts";

export interface OpenHold {
  serial: number;
  caller?: Payer;
  outputTokens: number;
  nanos: number;
  day: string;
  accounts: AccountLimit[];
}

export const accounts = sqliteTable("accounts", {
  key: text().primaryKey(),
  spent: integer().notNull(),
  /** The highest share of the cap that has been warned about. */
  warned: real().notNull(),
  chargedAt: integer("charged_at").notNull(),
});

/** What an account has held is the sum of its open holds. A closed one stays until its charge is posted to `accounts`. */
export const holds = sqliteTable("holds", {
  id: text().primaryKey(),
  hold: text({ mode: "json" }).$type<OpenHold>().notNull(),
  takenAt: integer("taken_at").notNull(),
  charged: integer(),
  closedAt: integer("closed_at"),
});

/** Tombstones, which refuse a request that arrives after its own close. */
export const closedHolds = sqliteTable("closed_holds", {
  id: text().primaryKey(),
  closedAt: integer("closed_at").notNull(),
});
