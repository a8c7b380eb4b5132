import { type SQLWrapper, sql } from "drizzle-orm";
import { type DrizzleSqliteDODatabase, drizzle } from "drizzle-orm/durable-sqlite";

/**
 * A Durable Object's own SQLite. Its queries and transactions are synchronous, and transactions may be nested. Memory
 * must not get ahead of it: code in a transaction changes memory only through `afterCommit` or a `TransactionalMap`, or
 * registers with `onRollback` how to undo the change.
 */
export interface Database extends Omit<DrizzleSqliteDODatabase, "transaction"> {
  transaction<Result>(work: () => Result): Result;
  /** Runs when the outermost transaction has committed, or at once if there is none. */
  afterCommit(effect: () => void): void;
  onRollback(undo: () => void): void;
}

export function openDatabase(storage: DurableObjectStorage): Database {
  const open: { effects: (() => void)[]; undos: (() => void)[] }[] = [];

  function afterCommit(effect: () => void): void {
    const current = open.at(-1);
    if (current) current.effects.push(effect);
    else effect();
  }

  const onRollback = (undo: () => void): void => void open.at(-1)?.undos.push(undo);

  function transaction<Result>(work: () => Result): Result {
    const current: (typeof open)[number] = { effects: [], undos: [] };
    let result: Result;
    open.push(current);
    try {
      result = storage.transactionSync(work);
    } catch (error) {
      open.pop();
      for (const undo of current.undos.reverse()) undo();
      throw error;
    }
    open.pop();
    for (const undo of current.undos) onRollback(undo);
    for (const effect of current.effects) afterCommit(effect);
    return result;
  }

  return Object.assign(drizzle(storage), { transaction, afterCommit, onRollback });
}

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

/** A placeholder for `set`, where Drizzle's types take only SQL. */
export const setParam = (name: string) => sql`${sql.placeholder(name)}`;
