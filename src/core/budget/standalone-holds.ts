import { MINUTE_MS } from "../../contract/limits.ts";
import type { Clock, Database } from "../../storage/database.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { CallRow, LedgerEntry } from "../ledger/entries.ts";
import type { Accounts } from "./accounts.ts";
import type { HoldAnswer, HoldItem } from "./holds.ts";

const PREFIX = "open/";
/** Longer than any purchase that belongs to no run takes. */
const ABANDONED_MS = 10 * MINUTE_MS;

interface Options {
  kv: SyncKvStorage;
  db: Database;
  now: Clock;
  accounts: Accounts;
  ledger: OutboxSender<LedgerEntry>;
}

/** Holds that belong to no run. Nobody would settle them after a crash, so `Fleet` keeps the row to charge in that case. */
export class StandaloneHolds {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  hold(ask: HoldItem, ifAbandoned: Omit<CallRow, "day" | "created_at">): HoldAnswer {
    const { kv, now, accounts } = this.#options;
    const answer = accounts.take({ run: ask.id, asks: [ask] });
    // Such a hold does not wait in the queue.
    if (answer.kind !== "granted") accounts.close([{ id: ask.id, nanos: 0 }]);
    else kv.put<CallRow>(PREFIX + ask.id, { ...ifAbandoned, day: answer.day, created_at: now() });
    return answer;
  }

  settle(call: Pick<CallRow, "id" | "cost"> & Partial<CallRow>): void {
    const { kv, db, accounts, ledger } = this.#options;
    const open = kv.get<CallRow>(PREFIX + call.id);
    if (!open) return;
    db.transaction(() => {
      accounts.close([{ id: call.id, nanos: call.cost }]);
      ledger.add({ call: { ...open, ...call } });
      kv.delete(PREFIX + call.id);
    });
  }

  settleAbandoned(): void {
    const { kv, now } = this.#options;
    for (const [, call] of [...kv.list<CallRow>({ prefix: PREFIX })])
      if (call.created_at < now() - ABANDONED_MS) this.settle(call);
  }
}
