import { and, desc, eq, lt, sql } from "drizzle-orm";
import { LIMITS } from "../../contract/limits.ts";
import { IMPORTED, isTruncated, type Ledger, ledgerRuns, type RunRow, toDollars } from "../../core/index.ts";
import { isoTime } from "../../storage/paging.ts";

const PAGE_ROWS = 1000;

/** A run, as a line of a vault's `log/`. */
export type LogLine = ReturnType<typeof lineOf>;

export interface LogDay {
  /** YYYY-MM-DD, in UTC. */
  label: string;
  /** In pages. Read them all before asking for the next day. */
  runs: AsyncIterable<LogLine[]>;
}

/** An agent's ended runs, by day. A page of the ledger spans days, since one request may make only 1,000 queries. */
export async function* logDays(ledger: Ledger, agent: string): AsyncGenerator<LogDay> {
  const parts = partsOfDays(ledger, agent);
  let part = await parts.next();
  async function* runsOn(label: string): AsyncGenerator<LogLine[]> {
    for (; !part.done && part.value[0] === label; part = await parts.next()) yield part.value[1];
  }
  while (!part.done) yield { label: part.value[0], runs: runsOn(part.value[0]) };
}

/** Imported runs are left out, since their log came along as a file. */
async function* partsOfDays(ledger: Ledger, agent: string): AsyncGenerator<[label: string, lines: LogLine[]]> {
  // Deleting an agent blanks its runs and gives them the highest revision. A new agent of that name omits them.
  const scope = and(
    eq(ledgerRuns.agent, agent),
    sql`${ledgerRuns.ended_at} is not null and instr(${ledgerRuns.id}, ${IMPORTED}) = 0`,
    lt(ledgerRuns.revision, Number.MAX_SAFE_INTEGER),
  );
  const childCost = sql<number>`(select coalesce(sum(child.cost), 0) from runs child where child.parent_run_id = runs.id)`;
  let [last] = await ledger
    .select({ created_at: ledgerRuns.created_at, id: ledgerRuns.id })
    .from(ledgerRuns)
    .where(scope)
    .orderBy(desc(ledgerRuns.created_at), desc(ledgerRuns.id))
    .limit(1)
    .offset(LIMITS.exportedRuns);
  do {
    const rows = await ledger
      .select({ run: ledgerRuns, childCost })
      .from(ledgerRuns)
      .where(and(scope, last && sql`(${ledgerRuns.created_at}, ${ledgerRuns.id}) > (${last.created_at}, ${last.id})`))
      .orderBy(ledgerRuns.created_at, ledgerRuns.id)
      .limit(PAGE_ROWS);
    const lines = rows.map(({ run, childCost }) => lineOf(run, Math.max(0, run.cost - childCost)));
    yield* Map.groupBy(lines, ({ ts }) => ts.slice(0, "YYYY-MM-DD".length));
    last = rows[PAGE_ROWS - 1]?.run;
  } while (last);
}

/** The cost is the run's own, so that a sum of the lines counts each call once. */
function lineOf(run: RunRow, cost: number) {
  return {
    ts: isoTime(run.created_at),
    run_id: run.id,
    parent_run_id: run.parent_run_id ?? undefined,
    agent_name: run.agent,
    conversation_id: run.session ?? undefined,
    trigger: run.trigger,
    model: run.model,
    status: run.status === "succeeded" ? "ok" : run.status === "skipped" ? "skipped" : "error",
    holdfast_status: run.status,
    error: run.error?.code,
    input_tokens: run.input_tokens,
    output_tokens: run.output_tokens,
    cache_hit_tokens: run.cache_read_tokens,
    cache_write_tokens: run.cache_write_tokens,
    cost_usd: toDollars(cost),
    cost_estimated_via_fallback: run.cost_estimated || undefined,
    latency_ms: (run.ended_at ?? run.created_at) - run.created_at,
    summary: run.input,
    output: run.output ?? undefined,
    truncated: isTruncated(run) || undefined,
  };
}
