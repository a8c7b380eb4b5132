import { asc, desc, gt } from "drizzle-orm";
import { type AgentHost, type RunRecord, type RunState, runs as runTable } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";

/** One call reads at most this many runs, and stops early after this many steps or characters. */
const LIMITS_PER_CALL = { runs: 200, steps: 20_000, chars: 20_000_000 };
const MAX_SKIPPED = 1000;

interface Cursor {
  after: number;
  /** The runs up to `after` that were skipped because they were not ready. */
  passed: number[];
}

interface Visitor {
  isReady(head: RunRecord): boolean;
  /** Whether a run that is not ready stops the scan. Otherwise it is skipped, and checked again on each call. */
  stopsAt?(run: RunState): boolean;
  visit(run: RunState): void;
}

/** Visits each of an agent's runs once, oldest first, a bounded part at a time. */
export function createRunScan({ db, kv, runs }: Pick<AgentHost, "db" | "kv" | "runs">, key: string) {
  const cursor = () => kv.get<Cursor>(key) ?? { after: 0, passed: [] };

  /** Call it in a transaction. True if every run that is ready has now been visited. */
  function advance({ isReady, stopsAt, visit }: Visitor): boolean {
    const before = cursor();
    const heads = () => db.select().from(runTable);
    const earlier = heads().where(isAmong(runTable.seq, before.passed)).all();
    const later = heads()
      .where(gt(runTable.seq, before.after))
      .orderBy(asc(runTable.seq))
      .limit(LIMITS_PER_CALL.runs)
      .all();

    const budget = { ...LIMITS_PER_CALL };
    const skipped = new Set(earlier.map(({ seq }) => seq));
    let { after } = before;
    const isComplete = [...earlier.filter(isReady), ...later].every((head) => {
      if (budget.runs <= 0 || budget.steps <= 0 || budget.chars <= 0) return false;
      const run = runs.read(head);
      budget.runs--;
      budget.steps -= run.nextSeq;
      budget.chars -= run.chars;
      if (isReady(head)) {
        visit(run);
        skipped.delete(head.seq);
      } else if (skipped.size >= MAX_SKIPPED || stopsAt?.(run)) return false;
      else skipped.add(head.seq);
      after = Math.max(after, head.seq);
      return true;
    });
    if (after !== before.after || skipped.size !== before.passed.length)
      kv.put<Cursor>(key, { after, passed: [...skipped] });
    return isComplete && later.length < LIMITS_PER_CALL.runs;
  }

  /** Call it after erasing runs, since the highest `seq` values will be reused. */
  function rewind(): void {
    const { after, passed } = cursor();
    if (after === 0) return;
    const last = db.select({ seq: runTable.seq }).from(runTable).orderBy(desc(runTable.seq)).limit(1).get()?.seq ?? 0;
    if (last < after) kv.put<Cursor>(key, { after: last, passed: passed.filter((seq) => seq <= last) });
  }

  return { advance, rewind, erase: () => kv.delete(key) };
}
