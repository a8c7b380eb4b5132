import { and, asc, inArray, isNotNull, sql } from "drizzle-orm";
import * as z from "zod";
import type { Page } from "../../contract/fields.ts";
import type { Schedule, ScheduleFilter, ScheduleHealth } from "../../contract/schedules.ts";
import { equals, isVisible, type Ledger, type Visible } from "../../core/index.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import { ledgerSchedules } from "./ledger-schema.ts";

/** An agent that cannot be woken cannot report a miss, so a slot that is this overdue counts as one. */
const OVERDUE_MS = 5 * 60_000;
const SILENT = "Its slot is overdue, and its agent has not reported since. See the Worker's logs.";

export async function listSchedules(
  ledger: Ledger,
  filter: ScheduleFilter,
  { agents, now }: { agents: Visible; now: number },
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
    schedule && schedule.health !== health ? { ...schedule, health, problem: SILENT } : (schedule ?? []),
  );
  return toPage(items, filter.limit, { position: (item) => [item.agent, item.name], item: (item) => item });
}
