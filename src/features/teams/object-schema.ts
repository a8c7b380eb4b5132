import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Failure } from "../../contract/errors.ts";
import type { RunStatus } from "../../contract/runs.ts";
import type { ChannelMessage } from "../../contract/teams.ts";
import type { ChainInfo, ChainPosition } from "./chain.ts";

/** The channels' logs. `seq` is the order in which every listener receives the messages. */
export const messages = sqliteTable(
  "messages",
  {
    seq: integer().primaryKey({ autoIncrement: true }),
    /** The same in each channel that a link takes it to. */
    id: text().notNull(),
    channel: text().notNull(),
    kind: text().$type<ChannelMessage["kind"]>().notNull(),
    sender: text(),
    fromTeam: text("from_team"),
    chain: text({ mode: "json" }).$type<ChainPosition>().notNull(),
    at: integer().notNull(),
    content: text().notNull(),
  },
  (table) => [
    uniqueIndex("messages_by_id").on(table.id, table.channel),
    index("messages_by_channel").on(table.channel, table.seq),
    index("messages_by_age").on(table.at),
  ],
);

/** Each member's pending messages. A row stays until the run that takes it has ended. */
export const deliveries = sqliteTable(
  "deliveries",
  {
    member: text().notNull(),
    message: integer().notNull(),
    channel: text().notNull(),
    chain: text().notNull(),
    run: text(),
  },
  (table) => [primaryKey({ columns: [table.member, table.message] }), index("deliveries_by_chain").on(table.chain)],
);

/** A member takes its messages one run at a time. It has a row here while it has any. */
export const lanes = sqliteTable(
  "lanes",
  {
    member: text().primaryKey(),
    run: text(),
    /** When a job is next put on the Queue. Null once the agent has the run, and while the member is stopped. */
    dueAt: integer("due_at"),
    tries: integer().notNull().default(0),
    problem: text(),
  },
  (table) => [index("lanes_by_due").on(table.dueAt)],
);

/** The chains that began here, and those of other teams that have come here. */
export const chains = sqliteTable(
  "chains",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    home: text().notNull(),
    info: text("terms", { mode: "json" }).$type<ChainInfo>().notNull(),
    origin: text().notNull(),
    /** The channel where it began or entered, which gets a notice when it stops. */
    channel: text(),
    /** The teams to notify when it stops: at its home, all that it has reached; elsewhere, its home. */
    peers: text({ mode: "json" }).$type<string[]>().notNull(),
    stop: text({ mode: "json" }).$type<Failure>(),
    started: integer().notNull().default(0),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [index("chains_by_age").on(table.createdAt)],
);

/** Kept by the chain's home. Helpers, sub-agents and reviews count as part of the run that they serve. */
export const chainRuns = sqliteTable(
  "chain_runs",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    chain: text().notNull(),
    cause: text(),
    team: text(),
    member: text(),
    trigger: text().notNull(),
    hop: integer().notNull(),
    status: text().$type<RunStatus>().notNull(),
    nanos: integer().notNull().default(0),
  },
  (table) => [index("chain_runs_by_chain").on(table.chain)],
);

export const versions = sqliteTable("versions", {
  version: integer().primaryKey(),
  author: text().notNull(),
  run: text(),
  /** The key of the tool call that made it, so that a repeated call changes nothing. */
  key: text().unique(),
  added: text({ mode: "json" }).$type<string[]>().notNull(),
  removed: text({ mode: "json" }).$type<string[]>().notNull(),
  at: integer().notNull(),
});
