import type { NewAlert } from "../contract/alerts.ts";
import { markOpened } from "../storage/backup/object-store.ts";
import { openDatabase } from "../storage/database.ts";
import { assertKnownFormat, assertNotSealed, formatOf, latestFormat, migrateTo } from "../storage/format.ts";
import { Outbox } from "../storage/outbox.ts";
import type { LedgerEntry } from "./ledger/entries.ts";
import type { ObjectOptions } from "./platform.ts";
import type { AgentMessage, AgentPort } from "./runs/peers.ts";

interface Options {
  /** The agent whose object this is; null for the other objects. */
  owner: string | null;
  onDue: () => void;
  isBusy?: () => boolean;
  /** Adds ledger entries that are cheaper to compute once per delivery than to store with each change. */
  complete?: (entries: LedgerEntry[]) => LedgerEntry[];
}

/** An object's migrated database and its outbox, with the senders that every object has. */
export function openStorage({ ctx, platform, migrations }: ObjectOptions, options: Options) {
  const { owner, onDue, isBusy, complete = (entries) => entries } = options;
  assertNotSealed(ctx.storage.kv);
  const [found, latest] = [formatOf(ctx.storage.sql), latestFormat(migrations)];
  assertKnownFormat(`The storage of ${ctx.id.name ?? "an object"}`, found, latest);
  markOpened(ctx);
  if (found < latest) {
    const migrated = migrateTo(ctx.storage, migrations, latest);
    // If it failed, this resets the object.
    migrated.catch(() => ctx.blockConcurrencyWhile(() => migrated));
  }

  const db = openDatabase(ctx.storage);
  const outbox = new Outbox({
    db,
    now: Date.now,
    onDue,
    isBusy,
    onParked: (row) => raise(parkedAlert(row, owner)),
  });
  const ledger = outbox.sender<LedgerEntry>("ledger", (entries) => platform.writeLedger(complete(entries)), {
    survivesRestore: true,
    lowPriority: true,
  });
  const agents = outbox.sender<AgentMessage>(
    "agent",
    (messages, name) => platform.object<AgentPort>("Agent", name).receive(name, messages),
    { survivesRestore: ["cancel", "erase", "report", "refresh"] },
  );
  const raise = platform.alertSender(outbox);
  return { db, outbox, ledger, agents, raise };
}

function parkedAlert(row: { id: number; destination: string; reason: string }, agent: string | null): NewAlert {
  const message = `A message to ${row.destination} was permanently rejected, and is kept unsent: ${row.reason}`;
  const type = "outbox.parked";
  return { id: `${type}/${agent}/${row.id}/${Date.now()}`, type, agent, run_id: null, message, data: row };
}
