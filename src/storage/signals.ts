/** Lets a request wait until something happens to a run. */
export class Signals {
  readonly #waiters = new Map<string, Set<() => void>>();

  /** Resolves at the next `notify` of `key`, or after `ms`. */
  next(key: string, ms: number): Promise<void> {
    const waiters = this.#waiters.get(key) ?? new Set();
    this.#waiters.set(key, waiters);
    return new Promise((resolve) => {
      const done = () => {
        clearTimeout(timer);
        waiters.delete(done);
        if (waiters.size === 0) this.#waiters.delete(key);
        resolve();
      };
      const timer = setTimeout(done, ms);
      waiters.add(done);
    });
  }

  isAwaited(key: string): boolean {
    return this.#waiters.has(key);
  }

  notify(key: string): void {
    for (const done of this.#waiters.get(key) ?? []) done();
  }
}
