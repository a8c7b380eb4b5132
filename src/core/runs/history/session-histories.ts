import { sharedCache } from "../../../storage/shared-cache.ts";
import { memoize } from "../../methods.ts";
import type { RunLog } from "../steps/log.ts";
import type { RunState } from "../steps/steps.ts";
import { applyCuts, type HistoryItem } from "./compaction/cut.ts";
import type { Entry } from "./entries.ts";
import { historyItemsOf, sessionItemsOf } from "./from-steps.ts";

/** For all the agents in an isolate. This holds the largest window, or dozens of ordinary sessions. */
const CHARS_IN_MEMORY = 6_000_000;

interface CachedHistory {
  entries: Entry[];
  /** The `seq` of the last run that is in it. */
  through: number;
}

const EMPTY: CachedHistory = { entries: [], through: 0 };

const charsOf = memoize((entry: Entry) => JSON.stringify(entry).length);

const createCache = sharedCache<CachedHistory>(CHARS_IN_MEMORY, ({ entries }) =>
  entries.reduce((sum, entry) => sum + charsOf(entry), 100),
);

/** Builds the history that a model is sent from the steps, back to the last compaction. It is never stored. */
export class SessionHistories {
  readonly #log: RunLog;
  readonly #sessions = createCache();

  constructor(log: RunLog) {
    this.#log = log;
  }

  /** The history as it was after these steps of the run. */
  of(run: RunState, steps = run.steps): Entry[] {
    const items: HistoryItem[] = this.#before(run);
    return applyCuts(items.concat(historyItemsOf(run.request, steps)).reverse());
  }

  clearCache(): void {
    this.#sessions.clear();
  }

  /** A session's runs execute one at a time and in order, so all that came before this one have ended. */
  #before(run: RunState): Entry[] {
    const { session, seq } = run.record;
    if (session === null) return [];
    const cached = this.#sessions.get(session);
    if (cached?.through === seq - 1) return cached.entries;

    const end = historyEndOf(this.#log, run);
    const base = cached && cached.through < seq && end === seq ? cached : EMPTY;
    const entries = applyCuts(this.#newestFirst(session, end, base));
    this.#sessions.set(session, { entries, through: seq - 1 });
    return entries;
  }

  *#newestFirst(session: string, before: number, base: CachedHistory): Generator<HistoryItem> {
    for (const record of this.#log.recordsOfSession(session, { after: base.through, before })) {
      const run = this.#log.read(record);
      yield* sessionItemsOf(run).reverse();
      const end = historyEndOf(this.#log, run);
      if (end < record.seq) return yield* this.#newestFirst(session, end, EMPTY);
    }
    yield* base.entries.toReversed();
  }
}

/**
 * The `seq` of the first run of its session that is not in a run's history. That is its own, unless it replaces a
 * chat's message: then it is the `seq` of the run that first answered that message.
 */
export function historyEndOf(log: RunLog, { record, request }: RunState): number {
  const { chatMessage } = request;
  let end = record.seq;
  if (!chatMessage?.replaces || record.session === null) return end;
  for (const earlier of log.recordsOfSession(record.session, { before: record.seq })) {
    const answered = log.requestOf(earlier).chatMessage;
    if (answered?.id !== chatMessage.id) continue;
    end = earlier.seq;
    if (!answered.replaces) break;
  }
  return end;
}
