import { and, eq, gte, lt, min, type SQL, sql } from "drizzle-orm";
import { toDollars } from "../budget/money.ts";
import { isoTime } from "../storage/paging.ts";
import type { RunRow } from "./entries.ts";
import { IMPORTED } from "./imported-id.ts";
import { runs } from "./schema.ts";
import type { Ledger } from "./write.ts";

const DAY_MS = 86_400_000;
const PAGE_ROWS = 1000;

/** A run, as a line of a vault's `log/`. */
export type LogLine = ReturnType<typeof lineOf>;

export interface LogDay {
  /** YYYY-MM-DD, in UTC. */
  label: string;
  /** In pages. Read them all before asking for the next day. */
  runs: AsyncIterable<LogLine[]>;
}

/** An agent's ended runs, by day. Imported ones are left out, since their log came along as a file. */
export async function* logDays(ledger: Ledger, agent: string): AsyncGenerator<LogDay> {
  // Deleting an agent blanks its runs and gives them the last revision; they are not those of its namesake.
  const own = and(
    eq(runs.agent, agent),
    sql`${runs.ended_at} is not null and instr(${runs.id}, ${IMPORTED}) = 0`,
    lt(runs.revision, Number.MAX_SAFE_INTEGER),
  );
  for (let from = 0; ; ) {
    const [next] = await ledger
      .select({ at: min(runs.created_at) })
      .from(runs)
      .where(and(own, gte(runs.created_at, from)));
    if (!next?.at) return;
    from = next.at - (next.at % DAY_MS) + DAY_MS;
    const label = isoTime(next.at).slice(0, "YYYY-MM-DD".length);
    yield { label, runs: pages(ledger, and(own, gte(runs.created_at, next.at), lt(runs.created_at, from))) };
  }
}

async function* pages(ledger: Ledger, matching: SQL | undefined): AsyncGenerator<LogLine[]> {
  const below = sql<number>`(select coalesce(sum(child.cost), 0) from runs child where child.parent_run_id = runs.id)`;
  let after: SQL | undefined;
  for (;;) {
    const rows = await ledger
      .select({ run: runs, below })
      .from(runs)
      .where(and(matching, after))
      .orderBy(runs.created_at, runs.id)
      .limit(PAGE_ROWS);
    yield rows.map(({ run, below }) => lineOf(run, Math.max(0, run.cost - below)));
    const last = rows[PAGE_ROWS - 1]?.run;
    if (!last) return;
    after = sql`(${runs.created_at}, ${runs.id}) > (${last.created_at}, ${last.id})`;
  }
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
  };
}
