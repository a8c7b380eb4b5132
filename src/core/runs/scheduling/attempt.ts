import type { BilledUsage } from "../../../models/types.ts";
import type { RunState } from "../steps/steps.ts";

/** An upper bound on the holds that one attempt requests. */
const HOLDS_PER_ATTEMPT = 2 ** 24;

const ATTEMPT_ENDED = new Error("The attempt is over.");

/** The in-memory state of one call of `driveRun`. A crash loses all of it, and none of it is needed to resume. */
export class Attempt {
  readonly run: RunState;
  /** Something that the run may be waiting for has happened since the current action began. */
  woken = false;
  /** The input that the provider has reported for the open call, which makes an estimate closer. */
  reportedInput: BilledUsage | null = null;
  readonly #controller = new AbortController();
  #holdRequests = 0;

  constructor(run: RunState) {
    this.run = run;
  }

  /** Aborted when the attempt is over. That closes its sockets, and refuses whatever it still tries to write. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(): void {
    this.#controller.abort(ATTEMPT_ENDED);
  }

  /** A serial for a hold, higher than any that this run has used in any attempt. */
  nextSerial(): number {
    return this.run.record.attempts * HOLDS_PER_ATTEMPT + ++this.#holdRequests;
  }
}
