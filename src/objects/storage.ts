import { drizzle } from "drizzle-orm/durable-sqlite";
import { migrate } from "drizzle-orm/durable-sqlite/migrator";
import { type Notice, parkedAlert } from "../alerts/notices.ts";
import type { NewAlert } from "../contract/alerts.ts";
import type { LedgerEntry } from "../ledger/entries.ts";
import { Outbox } from "../ledger/outbox.ts";
import { writeEntries } from "../ledger/write.ts";
import type { AgentMessage } from "../runs/messages.ts";
import type { TeamMessage } from "../teams/messages.ts";
import { agentOf, type Env, ledgerOf, notifierOf, teamOf } from "./env.ts";

interface Options {
  migrations: Parameters<typeof migrate>[1];
  /** The agent whose object this is; null for the other objects. */
  owner: string | null;
  onDue: () => void;
}

/** An object's migrated database and its outbox, with the routes that every object has. */
export function openStorage(ctx: DurableObjectState, env: Env, { migrations, owner, onDue }: Options) {
  const db = drizzle(ctx.storage);
  // Async in its type only: it has run by the time that it returns. If it failed, this resets the object.
  const migrated = migrate(db, migrations);
  migrated.catch(() => ctx.blockConcurrencyWhile(() => migrated));

  const outbox = new Outbox({
    db,
    now: Date.now,
    onDue,
    onParked: (row) => raise(parkedAlert(row, owner, Date.now())),
  });
  const ledger = outbox.route<LedgerEntry>("ledger", (entries) => writeEntries(ledgerOf(env), entries));
  const agents = outbox.route<AgentMessage>("agent", (messages, name) => agentOf(env, name).receive(name, messages));
  const notices = noticeRoute(outbox, env);
  const raise = (alert: NewAlert): void => notices.add({ kind: "alert", alert, at: Date.now() });
  return { db, outbox, ledger, agents, raise };
}

export const teamRoute = (outbox: Outbox, env: Env) =>
  outbox.route<TeamMessage>("team", (messages, name) => teamOf(env, name).receive(messages));

export const noticeRoute = (outbox: Outbox, env: Env) =>
  outbox.route<Notice>("notifier", (notices) => notifierOf(env).receive(notices));
