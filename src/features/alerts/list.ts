import { and, desc, eq, getTableColumns, isNull, not, sql } from "drizzle-orm";
import type { Alert, AlertFilter } from "../../contract/alerts.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page } from "../../contract/fields.ts";
import {
  actorOf,
  auditEntry,
  type CallContext,
  equals,
  isVisible,
  type Ledger,
  newestFirst,
  type VisibleAgents,
  writeEntries,
} from "../../core/index.ts";
import { ownerOf } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { alerts } from "./ledger-schema.ts";

type Row = typeof alerts.$inferSelect;

/** The caller of an alerts route, and the time of the call. */
export interface AlertContext {
  ledger: Ledger;
  agents: VisibleAgents;
  actor: string;
  now: number;
}

/** Whether the alert is for an approval that has been decided, has expired or is void. */
const isAnswered = sql`exists (select 1 from approvals
  where approvals.id = alerts.data ->> 'approval_id' and approvals.status != 'pending')`;

const needsAttention = (now: number) =>
  sql`(coalesce(${alerts.acknowledged_at}, 0) < ${alerts.last_at} and coalesce(${alerts.snoozed_until}, 0) <= ${now}
    and not ${isAnswered})`;

const withAttention = ({ ledger, now }: AlertContext) =>
  ledger.select({ ...getTableColumns(alerts), needs_attention: needsAttention(now).mapWith(Boolean) }).from(alerts);

function alertOf({ revision: _, ...row }: Row & Pick<Alert, "needs_attention">, now: number): Alert {
  const { acknowledged_at, snoozed_until } = row;
  return {
    ...row,
    acknowledged_at: acknowledged_at === null ? null : isoTime(acknowledged_at),
    snoozed_until: snoozed_until !== null && snoozed_until > now ? isoTime(snoozed_until) : null,
    created_at: isoTime(row.created_at),
    last_at: isoTime(row.last_at),
  };
}

export async function listAlerts(context: AlertContext, filter: AlertFilter): Promise<Page<Alert>> {
  const { where, order, limit, page } = newestFirst(alerts, filter);
  const attention = needsAttention(context.now);
  const matching = where(
    isVisible(alerts.agent, context.agents),
    equals(alerts.agent, filter.agent),
    equals(alerts.type, filter.type),
    filter.needs_attention && (filter.needs_attention === "true" ? attention : not(attention)),
  );
  const rows = await withAttention(context)
    .where(matching)
    .orderBy(...order)
    .limit(limit);
  return page(rows, (row) => alertOf(row, context.now));
}

/** An alert that the caller may not see is reported as not found. */
export async function findAlert(context: AlertContext, id: string): Promise<Alert> {
  const found = await withAttention(context)
    .where(and(eq(alerts.id, id), isVisible(alerts.agent, context.agents)))
    .get();
  if (!found) throw new HoldfastError("not_found", "There is no alert with that id. GET /v1/alerts lists them.");
  return alertOf(found, context.now);
}

export function acknowledge(context: AlertContext, alert: Alert): Promise<Alert> {
  // The clock that stamped the alert may be a little ahead of this one.
  const acknowledged_at = Math.max(context.now, Date.parse(alert.last_at));
  return updateAlert(context, alert, "alert.acknowledged", { acknowledged_by: context.actor, acknowledged_at });
}

/** Called once an escalated run has been decided. An alert that also counts later runs stays open. */
export async function acknowledgeEscalation(context: AlertContext, runId: string): Promise<void> {
  const isOfRun = and(eq(alerts.agent, ownerOf(runId)), eq(alerts.run_id, runId));
  const found = await withAttention(context)
    .where(and(isOfRun, eq(alerts.type, "run.escalated"), eq(alerts.count, 1)))
    .get();
  if (found?.needs_attention) await acknowledge(context, alertOf(found, context.now));
}

export function snooze(context: AlertContext, alert: Alert, until: number): Promise<Alert> {
  return updateAlert(context, alert, "alert.snoozed", { snoozed_until: until }, { until: isoTime(until) });
}

async function updateAlert(
  context: AlertContext,
  { id, agent, type }: Alert,
  action: string,
  changes: Partial<Row>,
  details = {},
): Promise<Alert> {
  const { ledger, actor, now } = context;
  await writeEntries(ledger, [auditEntry({ actor, action, agent, details: { id, type, ...details } }, now)]);
  await ledger.update(alerts).set(changes).where(eq(alerts.id, id));
  return findAlert(context, id);
}

export const alertContextOf = ({ platform, caller }: CallContext): AlertContext => ({
  ledger: platform.ledger,
  agents: caller.agents,
  actor: actorOf(caller),
  now: Date.now(),
});

/** The `data` of the latest alerts that a cap of the fleet has raised. */
export async function latestBudgetAlerts(ledger: Ledger, limit: number): Promise<unknown[]> {
  const found = await ledger
    .select({ data: alerts.data })
    .from(alerts)
    .where(and(isNull(alerts.agent), eq(alerts.type, "budget.exceeded")))
    .orderBy(desc(alerts.created_at))
    .limit(limit);
  return found.map(({ data }) => data);
}
