import { LRUCache } from "lru-cache";
import { LIMITS } from "../../../contract/limits.ts";
import type { Run } from "../../../contract/runs.ts";
import type { RunState } from "./steps.ts";
import { deletedViewOf } from "./view.ts";

/** Long enough for a reader that is between two pages of events to ask for the next. */
export const READERS_GRACE_MS = 60_000;

/** The ends of runs that have just been deleted, for whoever was already following them. They hold no content. */
export class DeletedRuns {
  readonly #agent: string;
  readonly #ends = new LRUCache<string, { lastSeq: number; view: Run }>({
    maxSize: LIMITS.queuedRuns,
    sizeCalculation: () => 1,
    ttl: READERS_GRACE_MS,
  });

  constructor(agent: string) {
    this.#agent = agent;
  }

  add(run: RunState): void {
    this.#ends.set(run.head.id, { lastSeq: run.nextSeq - 1, view: deletedViewOf(run, this.#agent) });
  }

  get(id: string) {
    return this.#ends.get(id);
  }
}
