import type { LedgerEntry } from "../../src/core/ledger/entries.ts";
import { MODEL, WORDS } from "../task.ts";

const SPAN_MS = 90 * 86_400_000;

/**
 * One of `total` runs spread over the last 90 days, with its model call. Half are `agent-0`'s and the rest are shared
 * by 50 others; one in 97 failed, one in 7 came from a webhook, one in 11 is a child, and one in 3 is in a session.
 */
export function pastRun(index: number, total: number): LedgerEntry {
  const agent = `agent-${index % 2 === 0 ? 0 : index % 100}`;
  const id = `${agent}.${index}`;
  const createdAt = Math.round(Date.now() - SPAN_MS * (1 - index / total));
  const shared = {
    agent,
    trigger: index % 7 === 0 ? "webhook" : "api",
    model: `anthropic/${MODEL}`,
    input_tokens: 900,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    output_tokens: 100,
    cost: 1_400_000,
    cost_estimated: false,
    created_at: createdAt,
  };
  return {
    run: {
      ...shared,
      id,
      revision: 1,
      session: index % 3 === 0 ? `session-${index % 900}` : null,
      parent_run_id: index % 11 === 0 ? `agent-0.${index - (index % 1000)}` : null,
      status: index % 97 === 0 ? "failed" : "succeeded",
      input: WORDS.join(""),
      output: WORDS.join("").repeat(3),
      error: null,
      ended_at: createdAt + 2000,
    },
    call: {
      ...shared,
      id: `${id}/1`,
      run_id: id,
      paid_by: [agent],
      day: new Date(createdAt).toISOString().slice(0, "YYYY-MM-DD".length),
      cache_saved: 0,
    },
  };
}
