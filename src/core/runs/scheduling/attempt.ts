import type { BilledUsage } from "../../../models/types.ts";
import type { RunState } from "../steps/steps.ts";

/** More than one attempt can ask for holds. */
const HOLDS_PER_ATTEMPT = 2 ** 24;

const OVER = new Error("The attempt is over.");

/** One driver's spell of work on a run. All of it is lost in a crash, and none of it is needed to go on. */
export class Attempt {
  readonly run: RunState;
  /** Something that the run may be waiting for has happened since the current action began. */
  woken = false;
  /** The input that the provider has reported for the open call, which makes an estimate closer. */
  reportedInput: BilledUsage | null = null;
  readonly #controller = new AbortController();
  #asks = 0;

  constructor(run: RunState) {
    this.run = run;
  }

  /** Aborted when the attempt is over. That closes its sockets, and refuses whatever it still tries to write. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(): void {
    this.#controller.abort(OVER);
  }

  /** Higher than any that this run has used, in this attempt or an earlier one. */
  nextSerial(): number {
    return this.run.head.attempts * HOLDS_PER_ATTEMPT + ++this.#asks;
  }
}
