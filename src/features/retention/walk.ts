import { asc, gt, max, sql } from "drizzle-orm";
import { type AgentHost, type RunRecord, type RunState, runs as runTable } from "../../core/index.ts";

/** One call reads at most this many runs, and stops sooner once it has met this many steps or characters. */
const A_CALL = { runs: 200, steps: 20_000, chars: 20_000_000 };
const MAX_PASSED = 1000;

interface Place {
  after: number;
  /** The runs up to there that were not ready. */
  passed: number[];
}

interface Visitor {
  isReady(head: RunRecord): boolean;
  /** Whether a run that is not ready ends the walk for now. If not, it is passed, and looked at again each time. */
  stopsAt?(run: RunState): boolean;
  visit(run: RunState): void;
}

/** Visits each of an agent's runs once, oldest first, a bounded part at a time. */
export class Walk {
  readonly #host: AgentHost;
  readonly #kv: SyncKvStorage;
  readonly #key: string;

  constructor(host: AgentHost, kv: SyncKvStorage, key: string) {
    this.#host = host;
    this.#kv = kv;
    this.#key = key;
  }

  /** Call it in a transaction. True if every run that is ready has now been visited. */
  advance({ isReady, stopsAt, visit }: Visitor): boolean {
    const { db, runs } = this.#host;
    const before = this.#place;
    const heads = () => db.select().from(runTable);
    const earlier = heads()
      .where(sql`${runTable.seq} in (select value from json_each(${JSON.stringify(before.passed)}))`)
      .all();
    const later = heads().where(gt(runTable.seq, before.after)).orderBy(asc(runTable.seq)).limit(A_CALL.runs).all();

    const left = { ...A_CALL };
    const passed = new Set(earlier.map(({ seq }) => seq));
    let { after } = before;
    const isWhole = [...earlier.filter(isReady), ...later].every((head) => {
      if (left.runs <= 0 || left.steps <= 0 || left.chars <= 0) return false;
      const run = runs.read(head);
      left.runs--;
      left.steps -= run.nextSeq;
      left.chars -= run.chars;
      if (isReady(head)) {
        visit(run);
        passed.delete(head.seq);
      } else if (passed.size >= MAX_PASSED || stopsAt?.(run)) return false;
      else passed.add(head.seq);
      after = Math.max(after, head.seq);
      return true;
    });
    if (after !== before.after || passed.size !== before.passed.length)
      this.#kv.put<Place>(this.#key, { after, passed: [...passed] });
    return isWhole && later.length < A_CALL.runs;
  }

  /** After runs have been erased: the numbers of the newest will be given out again. */
  stepBack(): void {
    const { after, passed } = this.#place;
    if (after === 0) return;
    const last =
      this.#host.db
        .select({ seq: max(runTable.seq) })
        .from(runTable)
        .get()?.seq ?? 0;
    if (last < after) this.#kv.put<Place>(this.#key, { after: last, passed: passed.filter((seq) => seq <= last) });
  }

  erase(): void {
    this.#kv.delete(this.#key);
  }

  get #place(): Place {
    return this.#kv.get<Place>(this.#key) ?? { after: 0, passed: [] };
  }
}
