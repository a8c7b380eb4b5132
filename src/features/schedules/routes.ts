import { and, asc, inArray, isNotNull, sql } from "drizzle-orm";
import * as z from "zod";
import type { Page } from "../../contract/fields.ts";
import type { Schedule, ScheduleFilter, ScheduleHealth } from "../../contract/schedules.ts";
import {
  equals,
  idempotencyKey,
  isVisible,
  type Ledger,
  type RouteHandlers,
  runReply,
  type VisibleAgents,
} from "../../core/index.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import { scheduleMethods } from "./fire.ts";
import { ledgerSchedules } from "./ledger-schema.ts";

export const routes: RouteHandlers = {
  "GET /v1/schedules": ({ platform, query, caller }) =>
    listSchedules(platform.ledger, query, { agents: caller.agents, now: Date.now() }),
  "POST /v1/agents/{agent}/schedules/{name}/run": async ({ platform, params, body, req }) =>
    runReply(
      await scheduleMethods(platform, params.agent).run(params.name, { key: idempotencyKey(req), waitS: body.wait_s }),
    ),
};

/** An agent that cannot be woken cannot report a miss, so a slot that is this overdue counts as one. */
const OVERDUE_MS = 5 * 60_000;
const OVERDUE_PROBLEM = "Its slot is overdue, and its agent has not reported since. See the Worker's logs.";

async function listSchedules(
  ledger: Ledger,
  filter: ScheduleFilter,
  { agents, now }: { agents: VisibleAgents; now: number },
): Promise<Page<Schedule>> {
  const { agent, name, next_at } = ledgerSchedules;
  const after = readCursor(filter.cursor, z.tuple([z.string(), z.string()]));
  const health = sql<ScheduleHealth>`iif(${next_at} < ${now - OVERDUE_MS}, 'missed', ${ledgerSchedules.health})`;
  const rows = await ledger
    .select({ schedule: ledgerSchedules.schedule, health })
    .from(ledgerSchedules)
    .where(
      and(
        isNotNull(ledgerSchedules.schedule),
        isVisible(agent, agents),
        equals(agent, filter.agent),
        filter.health && inArray(health, filter.health === "unhealthy" ? ["failing", "missed"] : [filter.health]),
        after && sql`(${agent}, ${name}) > (${after[0]}, ${after[1]})`,
      ),
    )
    .orderBy(asc(agent), asc(name))
    .limit(filter.limit + 1);

  const items = rows.flatMap(({ schedule, health }) =>
    schedule && schedule.health !== health ? { ...schedule, health, problem: OVERDUE_PROBLEM } : (schedule ?? []),
  );
  return toPage(items, filter.limit, { position: (item) => [item.agent, item.name], item: (item) => item });
}
