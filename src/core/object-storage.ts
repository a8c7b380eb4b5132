import { drizzle } from "drizzle-orm/durable-sqlite";
import type { NewAlert } from "../contract/alerts.ts";
import { type Notice, parkedAlert } from "../features/alerts/notices.ts";
import type { TeamMessage } from "../features/teams/messages.ts";
import { formatOf, latestFormat, type Migrations, migrateTo, refuseNewer, refuseSealed } from "../storage/format.ts";
import { Outbox } from "../storage/outbox.ts";
import { agentOf, type Env, ledgerOf, notifierOf, teamOf } from "../worker/env.ts";
import type { LedgerEntry } from "./ledger/entries.ts";
import { writeEntries } from "./ledger/write.ts";
import type { AgentMessage } from "./runs/messages.ts";

interface Options {
  migrations: Migrations;
  /** The agent whose object this is; null for the other objects. */
  owner: string | null;
  onDue: () => void;
  isBusy?: () => boolean;
  /** Adds to a delivery for the ledger what is better made then than stored with each change. */
  complete?: (entries: LedgerEntry[]) => LedgerEntry[];
}

const opened = new WeakSet<DurableObjectState>();

/** Whether the object has some of its storage in memory, and may have work under way. */
export const isOpened = (ctx: DurableObjectState): boolean => opened.has(ctx);

/** An object's migrated database and its outbox, with the routes that every object has. */
export function openStorage(ctx: DurableObjectState, env: Env, options: Options) {
  const { migrations, owner, onDue, isBusy, complete = (entries) => entries } = options;
  refuseSealed(ctx.storage.kv);
  const [found, latest] = [formatOf(ctx.storage.sql), latestFormat(migrations)];
  refuseNewer(`The storage of ${ctx.id.name ?? "an object"}`, found, latest);
  opened.add(ctx);
  if (found < latest) {
    const migrated = migrateTo(ctx.storage, migrations, latest);
    // If it failed, this resets the object.
    migrated.catch(() => ctx.blockConcurrencyWhile(() => migrated));
  }

  const db = drizzle(ctx.storage);
  const outbox = new Outbox({
    db,
    now: Date.now,
    onDue,
    isBusy,
    onParked: (row) => raise(parkedAlert(row, owner, Date.now())),
  });
  const ledger = outbox.sender<LedgerEntry>("ledger", (entries) => writeEntries(ledgerOf(env), complete(entries)), {
    patient: true,
  });
  const agents = outbox.sender<AgentMessage>("agent", (messages, name) => agentOf(env, name).receive(name, messages));
  const notices = noticeRoute(outbox, env);
  const raise = (alert: NewAlert): void => notices.add({ kind: "alert", alert, at: Date.now() });
  return { db, outbox, ledger, agents, raise };
}

export const teamRoute = (outbox: Outbox, env: Env) =>
  outbox.sender<TeamMessage>("team", (messages, name) => teamOf(env, name).receive(messages));

export const noticeRoute = (outbox: Outbox, env: Env) =>
  outbox.sender<Notice>("notifier", (notices) => notifierOf(env).receive(notices));
