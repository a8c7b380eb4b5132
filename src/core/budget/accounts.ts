import type { NewAlert } from "../../contract/alerts.ts";
import { DAY_MS, LIMITS, TEAM_LIMITS } from "../../contract/limits.ts";
import type { Account } from "../../contract/money.ts";
import type { Clock, Database } from "../../storage/database.ts";
import { isoTime } from "../../storage/paging.ts";
import { Balances } from "./balances.ts";
import { type AccountsView, decide } from "./decide.ts";
import type { AccountLimit, HoldAnswer, HoldClose, HoldItem, HoldRequest } from "./holds.ts";
import { toDollars } from "./money.ts";
import { abandonedAlert, breachAlert, thresholdAlert, thresholdsOf } from "./notices.ts";
import { accountsOf, type EffectiveLimits } from "./payers.ts";
import type { OpenHold } from "./schema.ts";
import { WaitQueue } from "./wait-queue.ts";

/** Longer than any run lives: by then nobody will close a hold, or charge an account again. */
const ABANDONED_MS = LIMITS.runLifetimeS * 1000 + DAY_MS;

/** A timer can take a chain up again long after its last call. */
const CHAIN_KEPT_MS = TEAM_LIMITS.chainKeptDays * DAY_MS;
/** Longer than any request for a hold stays in flight. */
const TOMBSTONE_MS = DAY_MS;

export interface AccountsOptions {
  db: Database;
  now: Clock;

  limits: () => EffectiveLimits;
  /** Called inside the transaction that gave rise to the alert. */
  raise: (alert: NewAlert) => void;
}

/** Every account of the deployment. Taking and closing are atomic over all payers, and safe to repeat. */
export class Accounts {
  readonly #options: AccountsOptions;
  readonly #balances: Balances;
  readonly #queue = new WaitQueue();

  constructor(options: AccountsOptions) {
    this.#options = options;
    this.#balances = new Balances(options.db);
  }

  get openHolds(): number {
    return this.#balances.openCount;
  }

  get waiting(): number {
    return this.#queue.length;
  }

  take(request: HoldRequest): HoldAnswer {
    const [{ id, serial }] = request.asks;
    const earlier = this.#balances.openHold(id);
    if (earlier && earlier.serial >= serial) return granted(earlier);
    if (request.asks.some((ask) => this.#isLate(ask))) return { kind: "closed" };

    const now = this.#options.now();
    const limits = this.#options.limits();
    return this.#options.db.transaction(() => {
      // A hold that is requested again has not been used yet, so it is decided under the current caps. It has had its turn in the queue.
      for (const ask of request.asks) this.#balances.release(ask.id);
      const view = this.#view(limits);
      const decision = decide(request, earlier ? view : this.#queue.viewFor(id, view, now));
      if (decision.kind === "wait") {
        this.#queue.join(request, now);
        return { kind: "wait" };
      }
      // A refused call keeps its position, since it may ask again at once, for less or on the fallback model.
      if (decision.kind === "refuse") return { kind: "refused", shortfall: decision.shortfall };

      this.#queue.leave(id);
      for (const { ask, ...grant } of decision.grants) {
        this.#balances.open(
          ask.id,
          { ...grant, serial: ask.serial, caller: ask.payers[0], day: limits.calendar.day.label },
          now,
        );
      }
      return granted(this.#balances.openHold(id));
    });
  }

  /** Charges each hold to the accounts, and so to the day and month, that it was taken at. */
  close(closes: HoldClose[]): void {
    const now = this.#options.now();
    this.#options.db.transaction(() => {
      for (const { id, nanos } of closes) {
        this.#queue.leave(id);
        const hold = this.#balances.close(id, nanos, now);
        if (!hold || nanos === 0) continue;
        for (const account of hold.accounts) this.#warn(account, now);
        if (nanos > hold.nanos) this.#options.raise(breachAlert(id, hold, nanos));
      }
    });
  }

  /** The waiting runs that should ask again now. */
  takeReady(): string[] {
    return this.#queue.length === 0
      ? []
      : this.#queue.takeReady(this.#view(this.#options.limits()), this.#options.now());
  }

  spentOn({ key }: Pick<AccountLimit, "key">): number {
    return this.#balances.balanceOf(key).spent;
  }

  statement(account: AccountLimit): Account {
    return {
      cap_usd: account.cap === null ? null : toDollars(account.cap),
      limit_usd: account.limit === null ? null : toDollars(account.limit),
      spent_usd: toDollars(this.spentOn(account)),
      held_usd: toDollars(this.#balances.heldOn(account.key)),
      resets_at: isoTime(account.resetsAt ?? 0),
    };
  }

  /** After a restore, when nobody will say what these calls cost. Returns the sum. */
  chargeOpenHolds(): number {
    const closes = this.#balances.takenBefore(Number.MAX_SAFE_INTEGER);
    this.close(closes);
    return closes.reduce((sum, { nanos }) => sum + nanos, 0);
  }

  post(): void {
    this.#options.db.transaction(() => this.#balances.post());
  }

  /** Charges in full the holds whose owner has lost its storage, and deletes what can no longer matter. */
  cleanUp(): void {
    const now = this.#options.now();
    this.#options.db.transaction(() => {
      const abandoned = this.#balances.takenBefore(now - ABANDONED_MS);
      this.close(abandoned);
      for (const { id, hold } of abandoned) this.#options.raise(abandonedAlert(id, hold));
      this.#balances.prune({
        closed: now - TOMBSTONE_MS,
        charged: now - ABANDONED_MS,
        chainCharged: now - CHAIN_KEPT_MS,
      });
    });
  }

  /** Its hold is closed, or has been taken over by a call that may have been sent. */
  #isLate({ id, serial }: HoldItem): boolean {
    const open = this.#balances.openHold(id);
    return open ? open.serial > serial : this.#balances.isClosed(id);
  }

  #warn(account: AccountLimit, now: number): void {
    const { spent, warned } = this.#balances.balanceOf(account.key);
    const crossed = thresholdsOf(account, spent).filter((share) => share > warned);
    if (crossed.length > 0) this.#balances.setWarned(account.key, Math.max(...crossed), now);
    for (const share of crossed) this.#options.raise(thresholdAlert(account, share, spent));
  }

  #view(limits: EffectiveLimits): AccountsView {
    return {
      accountsOf: (ask) => accountsOf(ask, limits),
      stateOf: (key) => ({ spent: this.spentOn({ key }), held: this.#balances.heldOn(key), contended: false }),
    };
  }
}

function granted(hold: OpenHold | undefined): HoldAnswer {
  return hold
    ? { kind: "granted", outputTokens: hold.outputTokens, nanos: hold.nanos, day: hold.day }
    : { kind: "closed" };
}
