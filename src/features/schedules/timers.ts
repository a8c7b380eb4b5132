import { and, asc, count, eq, gt, isNotNull, isNull, lte, min, type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type { Timer } from "../../contract/schedules.ts";
import { type AgentHost, perHost, type RunRequest, type RunState, toolCallsOf } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { derivedId, ownedId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { timers } from "./schema.ts";

const RETRY_MS = 60_000;

type Row = typeof timers.$inferSelect;

const isPending = isNotNull(timers.dueAt);

/** The timers that an agent has set for itself. Each starts one run. */
export class Timers {
  readonly #host: AgentHost;
  #dueAt: number | undefined;

  constructor(host: AgentHost) {
    this.#host = host;
  }

  /** Cached between changes, since every run's path reads it. */
  get dueAt(): number {
    this.#dueAt ??=
      this.#host.db
        .select({ at: min(timers.dueAt) })
        .from(timers)
        .get()?.at ?? Infinity;
    return this.#dueAt;
  }

  find(id: string): Row | undefined {
    return this.#host.db.select().from(timers).where(eq(timers.id, id)).get();
  }

  add(timer: Omit<Row, "setAt">): void {
    const { db, files, now } = this.#host;
    const { max_pending, max_per_day } = files.spec.timers;
    const countOf = (which: SQL) => db.select({ all: count() }).from(timers).where(which).get()?.all ?? 0;
    const dayAgo = now() - DAY_MS;
    if (countOf(isPending) >= max_pending)
      throw new HoldfastError("denied", `You may have ${max_pending} timers at once. Wait until one has fired.`);
    if (countOf(gt(timers.setAt, dayAgo)) >= max_per_day)
      throw new HoldfastError("denied", `You may set ${max_per_day} timers in 24 hours, and have done so.`);
    db.delete(timers)
      .where(and(isNull(timers.dueAt), lte(timers.setAt, dayAgo)))
      .run();
    db.insert(timers)
      .values({ ...timer, setAt: now() })
      .run();
    this.#changed();
  }

  fireDue(): void {
    const { db, now } = this.#host;
    if (this.dueAt > now()) return;
    for (const timer of db.select().from(timers).where(lte(timers.dueAt, now())).orderBy(asc(timers.dueAt)).all())
      this.#fire(timer);
  }

  list({ limit, cursor }: PageQuery): Page<Timer> {
    const [at, id] = readCursor(cursor, z.tuple([z.number(), z.string()])) ?? [0, ""];
    const rows = this.#host.db
      .select()
      .from(timers)
      .where(sql`(${timers.dueAt}, ${timers.id}) > (${at}, ${id})`)
      .orderBy(asc(timers.dueAt), asc(timers.id))
      .limit(limit + 1)
      .all();
    return toPage(rows, limit, {
      position: ({ dueAt, id }) => [dueAt, id],
      item: ({ id, dueAt, input, session, setBy }) => ({
        id,
        at: isoTime(dueAt ?? 0),
        input,
        session,
        set_by_run_id: setBy,
      }),
    });
  }

  cancel(id: string): void {
    if (!this.find(id)?.dueAt) throw new HoldfastError("not_found", "No timer with that id is waiting to fire.");
    this.#close(eq(timers.id, id));
  }

  cancelAll(): void {
    this.#close(isPending);
  }

  cancelSetBy(runIds: string[]): void {
    this.#close(isAmong(timers.setBy, runIds));
  }

  /** A timer's id derives from the key of the call that set it, and its run's id from that. */
  runsSetBy({ head, steps }: RunState): string[] {
    return toolCallsOf(steps)
      .filter(({ name }) => name === "set_timer")
      .map(({ ref }) => ownedId(this.#host.agent, derivedId(`${head.id}.${ref}`)));
  }

  erase(): void {
    this.#host.db.delete(timers).run();
    this.#changed();
  }

  #fire(timer: Row): void {
    const { db, agent, raise, now } = this.#host;
    const byId = eq(timers.id, timer.id);
    try {
      const request = requestFor(this.#host, timer);
      if (request)
        this.#host.runs.start(request, {
          id: ownedId(agent, timer.id),
          key: `timer/${timer.id}`,
          fingerprint: null,
          keepIfSkipped: true,
        });
      this.#close(byId);
    } catch (error) {
      if (!isHoldfastError(error)) throw error;
      db.transaction(() => {
        const waits = error.code === "too_many_queued";
        const outcome = waits ? "is late, and is tried again each minute" : "could not start its run";
        const message = `A timer of agent ${agent} ${outcome}. ${error.message}`;
        const data = { timer: timer.id };
        raise({
          id: `schedule.missed/${timer.id}`,
          type: "schedule.missed",
          agent,
          run_id: timer.setBy,
          message,
          data,
        });
        if (waits) this.#update(byId, { dueAt: now() + RETRY_MS });
        else this.#close(byId);
      });
    }
  }

  #close(which: SQL): void {
    this.#update(which, { dueAt: null, input: "", session: null });
  }

  #update(which: SQL, changes: Partial<Row>): void {
    this.#host.db.update(timers).set(changes).where(which).run();
    this.#changed();
  }

  #changed(): void {
    const invalidate = () => (this.#dueAt = undefined);
    invalidate();
    this.#host.db.onRollback(invalidate);
    this.#host.scheduleWork();
  }
}

/** The new run may do no more than the one that set the timer, and is trusted no more. None if that has been erased. */
function requestFor({ runs, files }: Pick<AgentHost, "runs" | "files">, { input, setBy }: Row): RunRequest | undefined {
  const run = runs.get(setBy);
  const setter = run?.request;
  if (!run || setter?.task.kind !== "conversation") return undefined;
  const { tools, write_captures, instructions, untrusted } = setter.task;
  const { session, scope, delegationsLeft, privateTo } = setter;
  return {
    task: { kind: "conversation", input, tools, write_captures, instructions, untrusted },
    trigger: "timer",
    session,
    scope,
    delegationsLeft,
    privateTo,
    ...runs.inherit(run, "followUp"),
    ancestors: [],
    deliver: files.spec.timers.deliver,
  };
}

export const timersOf = perHost((host: AgentHost) => new Timers(host));
