import type { Clock } from "../../../storage/database.ts";

interface Options {
  now: Clock;
  /** The stored time at which the clock stopped. */
  stoppedAt(): number | undefined;
  store(stoppedAt: number | undefined): void;
}

/**
 * The clock that timeouts of runs and approvals go by. It stands still during a pause. When it starts again it jumps
 * to the real time, so every deadline must then move by as much: see pause.ts.
 */
export class RunClock {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  get isStopped(): boolean {
    return this.#options.stoppedAt() !== undefined;
  }

  now(): number {
    return this.#options.stoppedAt() ?? this.#options.now();
  }

  stop(): void {
    this.#options.store(this.now());
  }

  start(): void {
    this.#options.store(undefined);
  }
}
