/** A waiter keeps its place for this long after it last asked. */
const PLACE_KEPT_MS = 5000;

interface Claim {
  amount: number;
  expiresAt: number;
}

/**
 * A weighted, first-come semaphore for all the agents in an isolate. One Durable Object cannot run another's code, so
 * waiters poll. An object can also be reset without notice, so every lease and every place in the queue expires.
 */
export class Semaphore {
  readonly #capacity: number;
  readonly #leases = new Map<string, Claim>();
  readonly #waiters = new Map<string, Claim>();
  #used = 0;
  #sweptAt = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  /**
   * Takes a lease, or changes the amount of the one that `key` has. If there is no room, `key` joins the waiters.
   * An amount above the capacity takes all of it.
   */
  tryAcquire(key: string, claim: Claim, now: number): boolean {
    this.#sweep(now);
    const amount = Math.min(claim.amount, this.#capacity);
    const held = this.#leases.get(key);
    const room = this.#capacity - this.#used + (held?.amount ?? 0) - amount;
    if (held ? room < 0 : this.#earlierWaitersNeedMore(key, room)) {
      this.#waiters.set(key, { amount, expiresAt: now + PLACE_KEPT_MS });
      return false;
    }
    this.release(key);
    this.#leases.set(key, { amount, expiresAt: claim.expiresAt });
    this.#used += amount;
    return true;
  }

  renew(key: string, expiresAt: number): void {
    const lease = this.#leases.get(key);
    if (lease) lease.expiresAt = expiresAt;
  }

  /** Gives up a lease, or a place among the waiters. */
  release(key: string): void {
    this.#used -= this.#leases.get(key)?.amount ?? 0;
    this.#leases.delete(key);
    this.#waiters.delete(key);
  }

  #earlierWaitersNeedMore(key: string, room: number): boolean {
    let needed = 0;
    for (const [waiter, { amount }] of this.#waiters) {
      if (waiter === key || needed > room) break;
      needed += amount;
    }
    return needed > room;
  }

  #sweep(now: number): void {
    if (now === this.#sweptAt) return;
    this.#sweptAt = now;
    for (const claims of [this.#leases, this.#waiters])
      for (const [key, { expiresAt }] of claims) if (expiresAt <= now) this.release(key);
  }
}
