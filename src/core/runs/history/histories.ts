import { sharedCache } from "../../../storage/shared-cache.ts";
import type { RunLog } from "../steps/log.ts";
import type { RunState } from "../steps/steps.ts";
import { type Item, recall } from "./compaction/cut.ts";
import type { Entry } from "./entries.ts";
import { itemsOf, rememberedOf } from "./history.ts";
import { historyEndOf } from "./rewind.ts";

/** For all the agents in an isolate. This holds the largest window, or dozens of ordinary sessions. */
const CHARS_IN_MEMORY = 6_000_000;

interface Past {
  entries: Entry[];
  /** The `seq` of the last run that is in it. */
  through: number;
}

const NO_PAST: Past = { entries: [], through: 0 };

const sizes = new WeakMap<Entry, number>();

function charsOf(entry: Entry): number {
  const chars = sizes.get(entry) ?? JSON.stringify(entry).length;
  sizes.set(entry, chars);
  return chars;
}

const openPasts = sharedCache<Past>(CHARS_IN_MEMORY, ({ entries }) =>
  entries.reduce((sum, entry) => sum + charsOf(entry), 100),
);

/** Builds the history that a model is sent from the steps, back to the last compaction. It is never stored. */
export class Histories {
  readonly #log: RunLog;
  readonly #sessions = openPasts();

  constructor(log: RunLog) {
    this.#log = log;
  }

  /** The history as it was after these steps of the run. */
  of(run: RunState, steps = run.steps): Entry[] {
    const items: Item[] = this.#before(run);
    return recall(items.concat(itemsOf(run.request, steps)).reverse());
  }

  forget(): void {
    this.#sessions.clear();
  }

  /** A session's runs execute one at a time and in order, so all that came before this one have ended. */
  #before(run: RunState): Entry[] {
    const { session, seq } = run.head;
    if (session === null) return [];
    const cached = this.#sessions.get(session);
    if (cached?.through === seq - 1) return cached.entries;

    const end = historyEndOf(this.#log, run);
    const known = cached && cached.through < seq && end === seq ? cached : NO_PAST;
    const entries = recall(this.#newestFirst(session, end, known));
    this.#sessions.set(session, { entries, through: seq - 1 });
    return entries;
  }

  *#newestFirst(session: string, before: number, known: Past): Generator<Item> {
    for (const head of this.#log.headsOfSession(session, { after: known.through, before })) {
      const run = this.#log.read(head);
      yield* rememberedOf(run).reverse();
      const end = historyEndOf(this.#log, run);
      if (end < head.seq) return yield* this.#newestFirst(session, end, NO_PAST);
    }
    yield* known.entries.toReversed();
  }
}
