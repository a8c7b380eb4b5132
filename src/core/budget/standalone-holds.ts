import { MINUTE_MS } from "../../contract/limits.ts";
import type { Clock, Database } from "../../storage/database.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { Accounts } from "../budget/accounts.ts";
import type { HoldAnswer, HoldAsk } from "../budget/holds.ts";
import type { CallRow, LedgerEntry } from "../ledger/entries.ts";

const PREFIX = "open/";
/** Stands in the ledger where an agent's name would. No agent can have it. */
const PAYER = "(model checks)";
/** Longer than a check's call can take. */
const ABANDONED_MS = 10 * MINUTE_MS;

export type CheckCall = Omit<CallRow, "run_id" | "agent" | "paid_by" | "trigger" | "day" | "created_at">;

interface Options {
  kv: SyncKvStorage;
  db: Database;
  now: Clock;
  accounts: Accounts;
  ledger: OutboxSender<LedgerEntry>;
}

/** The calls of model checks. They have no agent to settle them after a crash, so `Fleet` keeps their estimates. */
export class CheckCalls {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  hold(ask: HoldAsk, estimate: CheckCall): HoldAnswer {
    const { kv, now, accounts } = this.#options;
    const answer = accounts.take({ run: ask.id, asks: [ask] });
    // A check does not wait in line.
    if (answer.kind !== "granted") accounts.close([{ id: ask.id, nanos: 0 }]);
    else {
      const owner = { run_id: ask.id, agent: PAYER, paid_by: [PAYER], trigger: "model_check" };
      kv.put<CallRow>(PREFIX + ask.id, { ...estimate, ...owner, day: answer.day, created_at: now() });
    }
    return answer;
  }

  settle(call: CheckCall): void {
    const { kv, db, accounts, ledger } = this.#options;
    const open = kv.get<CallRow>(PREFIX + call.id);
    if (!open) return;
    accounts.close([{ id: call.id, nanos: call.cost }]);
    db.transaction(() => {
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
