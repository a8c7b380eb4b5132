import { type Placeholder, type SQLWrapper, sql } from "drizzle-orm";
import type { DrizzleSqliteDODatabase } from "drizzle-orm/durable-sqlite";

/** A Durable Object's own SQLite. Its queries and transactions are synchronous. */
export type Database = DrizzleSqliteDODatabase;

export type Clock = () => number;

/** Builds a prepared query on first use: Drizzle takes longer to build a query than SQLite takes to run it. */
export function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

/** As `inArray`, but with one parameter, since a statement binds at most 100. */
export const isAmong = (value: SQLWrapper, values: (string | number)[]) =>
  sql`${value} in (select value from json_each(${JSON.stringify(values)}))`;

/** For `orderBy` in a prepared query. With Drizzle's `limit`, a bare parameter, SQLite plans it again at every use. */
export const firstBy = (order: SQLWrapper, limit: number | Placeholder) =>
  sql`${order} limit cast(${limit} as integer)`;

/** A value of a prepared query. Drizzle fills it in several times as fast as a bare placeholder, but does not encode it. */
export const given = (name: string) => sql`${sql.placeholder(name)}`;
