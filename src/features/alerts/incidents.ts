import { and, desc, eq, gt, isNotNull, isNull, lt, lte, min, or, sql } from "drizzle-orm";
import type { AlertDelivery, NewAlert } from "../../contract/alerts.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { isAmong, lazily, setParam } from "../../storage/database.ts";
import { derivedId } from "../../storage/ids.ts";
import type { NotifierDeps } from "./deliveries.ts";
import { type Incident, incidents } from "./object-schema.ts";

/** The minimum time between notifications of one problem: after the first, after the second, and from then on. */
const FIRST_GAPS_MS = [5 * MINUTE_MS, 15 * MINUTE_MS];
const LATER_GAP_MS = 60 * MINUTE_MS;
/** A problem that recurs after this long is a new incident. Longer than an hour, for schedules that run hourly. */
const RESOLVED_AFTER_MS = 120 * MINUTE_MS;

/** The columns that a repeat changes. */
const REPEAT_COLUMNS = ["revision", "latest", "count", "lastAt", "notifyAt"] satisfies (keyof Incident)[];

const param = sql.placeholder;

/** Rate-limits alerts: a problem is sent once, and its repeats are counted and sent at growing intervals. */
export class Incidents {
  readonly #deps: NotifierDeps;

  // Prepared, since a flood of failures runs both for each one.
  readonly #selectOpen = lazily(() => {
    const isOpen = or(gt(incidents.lastAt, param("since")), gt(incidents.snoozedUntil, param("now")));
    return this.#deps.db
      .select()
      .from(incidents)
      .where(and(eq(incidents.problem, param("problem")), isOpen))
      .orderBy(desc(incidents.snoozedUntil), desc(incidents.lastAt))
      .prepare();
  });
  readonly #countRepeat = lazily(() => {
    const set = Object.fromEntries(REPEAT_COLUMNS.map((name) => [name, setParam(name)]));
    return this.#deps.db
      .update(incidents)
      .set(set)
      .where(eq(incidents.id, param("id")))
      .prepare();
  });

  constructor(deps: NotifierDeps) {
    this.#deps = deps;
  }

  /** Counts an alert. Returns its incident if the problem is new, and so must be sent now. */
  record(alert: NewAlert, at: number): Incident | undefined {
    const { now } = this.#deps;
    const problem = problemOf(alert);
    const open = this.#selectOpen().get({ problem, since: at - RESOLVED_AFTER_MS, now: now() });
    if (open) {
      const repeated = {
        ...open,
        revision: open.revision + 1,
        count: open.count + 1,
        lastAt: Math.max(at, open.lastAt),
      };
      this.#countRepeat().run({ ...repeated, latest: JSON.stringify(alert), notifyAt: nextNotificationAt(open) });
      this.#publish(repeated);
      return undefined;
    }
    return this.#save({
      id: derivedId(`${alert.id}/${at}`),
      revision: 0,
      problem,
      agent: alert.agent,
      first: alert,
      latest: alert,
      count: 1,
      notifications: 1,
      notifiedAt: now(),
      notifyAt: null,
      snoozedUntil: 0,
      deliveries: {},
      createdAt: at,
      lastAt: at,
    });
  }

  /** When `takeDue` will next return an incident. */
  get dueAt(): number {
    const earliest = this.#deps.db.select({ at: min(incidents.notifyAt) }).from(incidents);
    return earliest.where(isNotNull(incidents.notifyAt)).get()?.at ?? Infinity;
  }

  /** The incidents whose repeats are due to be sent. Queue their messages in the same transaction. */
  takeDue(): Incident[] {
    const { db, now } = this.#deps;
    const due = db.select().from(incidents).where(lte(incidents.notifyAt, now())).all();
    return due.map((incident) =>
      this.#save({ ...incident, notifications: incident.notifications + 1, notifiedAt: now(), notifyAt: null }),
    );
  }

  updateDelivery(id: string, key: string, change: (old?: AlertDelivery) => AlertDelivery | undefined): void {
    const incident = this.#read(id);
    const delivery = incident && change(incident.deliveries[key]);
    if (incident && delivery) this.#save({ ...incident, deliveries: { ...incident.deliveries, [key]: delivery } });
  }

  snooze(id: string, until: number): void {
    const incident = this.#read(id);
    if (!incident) return;
    const snoozed = { ...incident, snoozedUntil: until };
    this.#save({ ...snoozed, notifyAt: incident.notifyAt === null ? null : nextNotificationAt(snoozed) });
  }

  erase(agent: string): void {
    this.#deps.db.delete(incidents).where(eq(incidents.agent, agent)).run();
  }

  eraseRuns(ids: string[]): void {
    const { db } = this.#deps;
    db.delete(incidents)
      .where(isAmong(sql`${incidents.first} ->> 'run_id'`, ids))
      .run();
    db.update(incidents)
      .set({ latest: sql`${incidents.first}` })
      .where(isAmong(sql`${incidents.latest} ->> 'run_id'`, ids))
      .run();
  }

  prune(before: number): void {
    const { db, now } = this.#deps;
    db.delete(incidents)
      .where(and(lt(incidents.lastAt, before), lt(incidents.snoozedUntil, now()), isNull(incidents.notifyAt)))
      .run();
  }

  #read(id: string): Incident | undefined {
    return this.#deps.db.select().from(incidents).where(eq(incidents.id, id)).get();
  }

  #save(changed: Incident): Incident {
    const incident = { ...changed, revision: changed.revision + 1 };
    this.#deps.db.insert(incidents).values(incident).onConflictDoUpdate({ target: incidents.id, set: incident }).run();
    this.#publish(incident);
    return incident;
  }

  #publish({ id, revision, first, count, deliveries, createdAt, lastAt }: Incident): void {
    const row = { id, revision, count, deliveries: Object.values(deliveries), created_at: createdAt, last_at: lastAt };
    this.#deps.publish({ alert: { ...first, ...row } });
  }
}

const nextNotificationAt = ({ notifiedAt, notifications, snoozedUntil }: Incident): number =>
  Math.max(notifiedAt + (FIRST_GAPS_MS[notifications - 1] ?? LATER_GAP_MS), snoozedUntil);

/** Alerts with the same problem are repeats of each other, and are counted rather than sent. */
const problemOf = (alert: NewAlert): string => derivedId(JSON.stringify([alert.type, alert.agent, causeOf(alert)]));

function causeOf({ id, type, message, data }: NewAlert): unknown {
  switch (type) {
    case "run.failed":
    case "run.escalated": {
      // Messages differ in request ids and numbers. A bad key and an outage share a code, but differ in HTTP status.
      const status = data.code === "provider_error" ? /\b[45]\d\d\b/.exec(message)?.[0] : undefined;
      return [data.trigger, data.origin, data.code, status];
    }
    case "budget.exceeded":
      // Each run, session and chain has an account of its own, under one cap.
      return data.cap === "per_run" || data.cap === "session_daily" || data.cap === "per_chain" ? data.cap : id;
    case "chain.stopped":
      return [data.team, data.code];
    case "schedule.missed":
      return data.schedule;
    case "delivery.failed":
    case "outbox.parked":
      return [data.origin, data.destination];
    case "budget.breached":
    case "agent.unresponsive":
      return null;
    case "budget.warning":
    case "approval.requested":
      return id;
  }
}
