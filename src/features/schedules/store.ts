import { and, asc, desc, eq, gt, lt, lte } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import type { Schedule, Slot } from "../../contract/schedules.ts";
import { type AgentHost, memoize, runs } from "../../core/index.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { type ScheduleState, schedules, slots } from "./schema.ts";

const SLOTS_KEPT = 200;

export type SlotRow = Omit<typeof slots.$inferInsert, "schedule">;

/** An agent's schedules and their recent slots. Every change goes to the ledger too. */
export class ScheduleStore {
  readonly host: AgentHost;
  readonly #cache: ReturnType<typeof cachedDueAt>;

  constructor(host: AgentHost) {
    this.host = host;
    this.#cache = cachedDueAt(host, () => Math.min(...this.all().map(dueAtOf)));
  }

  get dueAt(): number {
    return this.#cache.dueAt();
  }

  all(): ScheduleState[] {
    return this.host.db.select().from(schedules).all();
  }

  find(name: string): ScheduleState | undefined {
    return this.host.db.select().from(schedules).where(eq(schedules.name, name)).get();
  }

  get(name: string): ScheduleState {
    const state = this.find(name);
    if (state) return state;
    const names = this.all().map(({ name }) => name);
    const remedy = names.length > 0 ? `It has: ${names.join(", ")}.` : "Add one under `schedules` in agent.yaml.";
    throw new HoldfastError("not_found", `${this.host.agent} has no schedule of that name. ${remedy}`);
  }

  save(changed: ScheduleState): void {
    const state = { ...changed, revision: this.#publish(changed, this.#view(changed)) };
    this.host.db.insert(schedules).values(state).onConflictDoUpdate({ target: schedules.name, set: state }).run();
  }

  remove(state: ScheduleState): void {
    const { db } = this.host;
    db.delete(schedules).where(eq(schedules.name, state.name)).run();
    db.delete(slots).where(eq(slots.schedule, state.name)).run();
    this.#publish(state, null);
  }

  /** Records a slot, or the outcome of one that was pending. */
  recordSlot(schedule: string, slot: SlotRow): void {
    const { db } = this.host;
    db.insert(slots)
      .values({ schedule, ...slot })
      .onConflictDoUpdate({ target: [slots.schedule, slots.seq], set: slot })
      .run();
    db.delete(slots)
      .where(and(eq(slots.schedule, schedule), lte(slots.seq, slot.seq - SLOTS_KEPT)))
      .run();
  }

  list({ limit, cursor }: PageQuery): Page<Schedule> {
    const rows = this.host.db
      .select()
      .from(schedules)
      .where(gt(schedules.name, readCursor(cursor, z.string()) ?? ""))
      .orderBy(asc(schedules.name))
      .all();
    return toPage(rows, limit, { position: ({ name }) => name, item: (state) => this.#view(state) });
  }

  listSlots(name: string, { limit, cursor }: PageQuery): Page<Slot> {
    const before = readCursor(cursor, z.number()) ?? Number.MAX_SAFE_INTEGER;
    const rows = this.host.db
      .select({ slot: slots, status: runs.status })
      .from(slots)
      .leftJoin(runs, eq(runs.id, slots.runId))
      .where(and(eq(slots.schedule, this.get(name).name), lt(slots.seq, before)))
      .orderBy(desc(slots.seq))
      .limit(limit + 1)
      .all();
    return toPage(rows, limit, {
      position: ({ slot }) => slot.seq,
      item: ({ slot: { at, outcome, reason, runId }, status }) => ({
        at: isoTime(at),
        outcome,
        reason,
        run_id: runId,
        run_status: status,
      }),
    });
  }

  /** Returns the new revision. It follows the clock, so it keeps rising when a schedule is removed and added again. */
  #publish({ name, revision: last, health, nextAt }: ScheduleState, schedule: Schedule | null): number {
    const { agent, ledger, now } = this.host;
    const revision = Math.max(now(), last + 1);
    ledger.add({ schedule: { id: `${agent}/${name}`, revision, agent, name, health, next_at: nextAt, schedule } });
    this.#cache.onChanged();
    return revision;
  }

  #view({ name, health, problem, paused, timing, ...state }: ScheduleState): Schedule {
    const time = (ms: number | null) => (ms === null ? null : isoTime(ms));
    return {
      agent: this.host.agent,
      name,
      health,
      problem,
      next_at: time(state.nextAt),
      paused,
      cron: timing.cron ?? null,
      every: timing.every ?? null,
      at: timing.at ?? null,
      timezone: timing.timezone,
      last_run_id: state.lastRunId,
      last_ended_at: time(state.lastEndedAt),
      last_success_at: time(state.lastSuccessAt),
    };
  }
}

export function dueAtOf({ nextAt, pending: [first], running }: ScheduleState): number {
  return first && running.length === 0 ? first.at : (nextAt ?? Infinity);
}

export const schedulesOf = memoize((host: AgentHost) => new ScheduleStore(host));

/** Caches a due time between changes, since every run's path reads it. */
export function cachedDueAt({ db, scheduleWork }: Pick<AgentHost, "db" | "scheduleWork">, query: () => number) {
  let cached: number | undefined;
  const invalidate = () => (cached = undefined);
  function onChanged(): void {
    invalidate();
    db.onRollback(invalidate);
    scheduleWork();
  }
  return { dueAt: () => (cached ??= query()), onChanged };
}
