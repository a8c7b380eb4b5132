import { type AccountsView, decide } from "./decide.ts";
import type { HoldRequest } from "./holds.ts";

/** A waiting run asks again this often, in case the call that wakes it was lost. */
export const ASK_AGAIN_MS = 20_000;

/** An entry that is not asked for again is given up, so that a paused or dead run cannot block the queue. */
const ENTRY_TTL_MS = 2 * ASK_AGAIN_MS;

interface Entry {
  request: HoldRequest;
  askedAt: number;
  woken: boolean;
}

/**
 * Requests that wait for open holds to close, in order of arrival. It is only in memory: it decides who goes next,
 * never whether a call fits, so losing it costs some fairness and no money.
 */
export class WaitQueue {
  readonly #entries = new Map<string, Entry>();

  get length(): number {
    return this.#entries.size;
  }

  /** Joins at the end, or keeps the position that the request has. */
  join(request: HoldRequest, now: number): void {
    this.#entries.set(request.asks[0].id, { request, askedAt: now, woken: false });
  }

  leave(holdId: string): void {
    this.#entries.delete(holdId);
  }

  /** The accounts as a request must see them, once everyone ahead of it has been served. */
  viewFor(holdId: string, view: AccountsView, now: number): AccountsView {
    return this.#walk(view, now, { until: holdId });
  }

  /** The runs whose wait is over, with a grant or a refusal to collect. Each is named once. */
  takeReady(view: AccountsView, now: number): string[] {
    const ready: string[] = [];
    this.#walk(view, now, {
      onReady(entry) {
        if (!entry.woken) ready.push(entry.request.run);
        entry.woken = true;
      },
    });
    return ready;
  }

  #walk(
    view: AccountsView,
    now: number,
    { until, onReady }: { until?: string; onReady?: (entry: Entry) => void },
  ): AccountsView {
    if (this.#entries.size === 0) return view;
    const promised = new Map<string, number>();
    const contended = new Set<string>();
    const afterEarlier: AccountsView = {
      accountsOf: view.accountsOf,
      stateOf(key) {
        const { spent, held } = view.stateOf(key);
        return { spent, held: held + (promised.get(key) ?? 0), contended: contended.has(key) };
      },
    };

    for (const [id, entry] of this.#entries) {
      if (id === until) break;
      if (now - entry.askedAt > ENTRY_TTL_MS) {
        this.#entries.delete(id);
        continue;
      }
      const decision = decide(entry.request, afterEarlier);
      if (decision.kind === "wait") {
        for (const key of decision.blockedOn) contended.add(key);
        continue;
      }
      onReady?.(entry);
      for (const { accounts, nanos } of decision.kind === "grant" ? decision.grants : []) {
        for (const { key } of accounts) promised.set(key, (promised.get(key) ?? 0) + nanos);
      }
    }
    return afterEarlier;
  }
}
