import { desc, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import type { Run } from "../../contract/runs.ts";
import type { Session, SessionDetail } from "../../contract/sessions.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { toDollars } from "../budget/money.ts";
import type { Runtime } from "../runs/runtime.ts";
import { sessions } from "../runs/steps/schema.ts";
import { viewOf } from "../runs/steps/view.ts";
import type { SessionRow } from "./store.ts";

/** Runs can be large, so a page ends early when they add up to this. */
export const PAGE_CHARS = 2_000_000;

export type SessionDeps = Pick<Runtime, "agent" | "featureHooks" | "log" | "sessions">;

export function findSession({ sessions, agent }: Pick<Runtime, "agent" | "sessions">, name: string): SessionRow {
  const row = sessions.find(name);
  if (row) return row;
  throw new HoldfastError(
    "not_found",
    `${agent} has no session of that name. GET /v1/agents/${agent}/sessions lists them.`,
  );
}

export function sessionView({ agent, log }: Pick<Runtime, "agent" | "log">, row: SessionRow): Session {
  const { name, settings, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = row;
  return {
    name,
    agent,
    settings,
    forked_from: row.forkedFrom,
    run_count: row.runCount,
    active_run_id: log.queue.firstOf(name)?.id ?? null,
    usage: { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens },
    cost_usd: toDollars(row.nanos),
    cost_estimated: row.estimated,
    created_at: isoTime(row.createdAt),
    updated_at: isoTime(row.updatedAt),
  };
}

export function listSessions(
  runtime: Pick<Runtime, "agent" | "db" | "log">,
  { limit, cursor }: PageQuery,
): Page<Session> {
  const after = readCursor(cursor, z.tuple([z.number(), z.string()]));
  const rows = runtime.db
    .select()
    .from(sessions)
    .where(after && sql`(${sessions.updatedAt}, ${sessions.name}) < (${after[0]}, ${after[1]})`)
    .orderBy(desc(sessions.updatedAt), desc(sessions.name))
    .limit(limit + 1)
    .all();
  return toPage(rows, limit, {
    position: (row) => [row.updatedAt, row.name],
    item: (row) => sessionView(runtime, row),
  });
}

export function readSession(runtime: SessionDeps, name: string, { limit, cursor }: PageQuery): SessionDetail {
  const { log } = runtime;
  const session = sessionView(runtime, findSession(runtime, name));
  const rows: { seq: number; run: Run }[] = [];
  let [fitting, chars] = [0, 0];
  for (const record of log.recordsOfSession(name, { before: readCursor(cursor, z.int()) })) {
    const run = viewOf(runtime, log.read(record));
    rows.push({ seq: record.seq, run });
    if (fitting === limit || chars > PAGE_CHARS) break;
    fitting++;
    chars += JSON.stringify(run).length;
  }
  const { items, next_cursor } = toPage(rows, fitting, { position: ({ seq }) => seq, item: ({ run }) => run });
  return { ...session, runs: items, next_cursor };
}
