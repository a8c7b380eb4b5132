import { type Books, decide } from "./decide.ts";
import type { HoldRequest } from "./holds.ts";

/** A waiting run asks again this often, in case the call that wakes it was lost. */
export const ASK_AGAIN_MS = 20_000;

/** A place that is not asked for again is given up, so that a paused or dead run cannot block the line. */
const PLACE_KEPT_MS = 2 * ASK_AGAIN_MS;

interface Place {
  request: HoldRequest;
  askedAt: number;
  woken: boolean;
}

/**
 * Requests that wait for open holds to close, in order of arrival. It is only in memory: it decides who goes next,
 * never whether a call fits, so losing it costs some fairness and no money.
 */
export class WaitQueue {
  readonly #places = new Map<string, Place>();

  get length(): number {
    return this.#places.size;
  }

  /** Joins at the end, or keeps the place that the request has. */
  join(request: HoldRequest, now: number): void {
    this.#places.set(request.asks[0].id, { request, askedAt: now, woken: false });
  }

  leave(holdId: string): void {
    this.#places.delete(holdId);
  }

  /** The books as a request must see them, once everyone ahead of it has been served. */
  booksFor(holdId: string, books: Books, now: number): Books {
    return this.#walk(books, now, { until: holdId });
  }

  /** The runs whose wait is over, with a grant or a refusal to collect. Each is named once. */
  takeReady(books: Books, now: number): string[] {
    const ready: string[] = [];
    this.#walk(books, now, {
      onReady(place) {
        if (!place.woken) ready.push(place.request.run);
        place.woken = true;
      },
    });
    return ready;
  }

  #walk(books: Books, now: number, { until, onReady }: { until?: string; onReady?: (place: Place) => void }): Books {
    if (this.#places.size === 0) return books;
    const promised = new Map<string, number>();
    const contended = new Set<string>();
    const behindThem: Books = {
      accountsOf: books.accountsOf,
      standingOf(key) {
        const { spent, held } = books.standingOf(key);
        return { spent, held: held + (promised.get(key) ?? 0), contended: contended.has(key) };
      },
    };

    for (const [id, place] of this.#places) {
      if (id === until) break;
      if (now - place.askedAt > PLACE_KEPT_MS) {
        this.#places.delete(id);
        continue;
      }
      const decision = decide(place.request, behindThem);
      if (decision.kind === "wait") {
        for (const key of decision.blockedOn) contended.add(key);
        continue;
      }
      onReady?.(place);
      for (const { accounts, nanos } of decision.kind === "grant" ? decision.grants : []) {
        for (const { key } of accounts) promised.set(key, (promised.get(key) ?? 0) + nanos);
      }
    }
    return behindThem;
  }
}
