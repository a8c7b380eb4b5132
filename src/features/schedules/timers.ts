import { and, asc, count, eq, gt, isNotNull, isNull, lte, type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { DAY_MS, MINUTE_MS } from "../../contract/limits.ts";
import type { Timer } from "../../contract/schedules.ts";
import {
  type AgentHost,
  defineTool,
  isMainAgentRun,
  memoize,
  type RunRequest,
  type RunState,
  toolCallsOf,
} from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { derivedId, ownedId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { YEAR_S } from "./config.ts";
import { timers } from "./schema.ts";
import { cachedDueAt } from "./store.ts";
import { parseInstant } from "./timing.ts";

type Row = typeof timers.$inferSelect;

const isPending = isNotNull(timers.dueAt);

/** The timers that an agent has set for itself. Each starts one run. */
export const timersOf = memoize((host: AgentHost) => {
  const { agent, db, files, now, raise, runs } = host;
  const { dueAt, onChanged } = cachedDueAt(host, () => {
    const first = db.select({ at: timers.dueAt }).from(timers).where(isPending).orderBy(timers.dueAt).limit(1).get();
    return first?.at ?? Infinity;
  });
  const close = (which: SQL) => update(which, { dueAt: null, input: "", session: null });

  function find(id: string): Row | undefined {
    return db.select().from(timers).where(eq(timers.id, id)).get();
  }

  function add(timer: Omit<Row, "setAt">): void {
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
    onChanged();
  }

  function fireDue(): void {
    if (dueAt() > now()) return;
    for (const timer of db.select().from(timers).where(lte(timers.dueAt, now())).orderBy(asc(timers.dueAt)).all())
      fire(timer);
  }

  function list({ limit, cursor }: PageQuery): Page<Timer> {
    const [at, id] = readCursor(cursor, z.tuple([z.number(), z.string()])) ?? [0, ""];
    const rows = db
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

  function cancel(id: string): void {
    if (!find(id)?.dueAt) throw new HoldfastError("not_found", "No timer with that id is waiting to fire.");
    close(eq(timers.id, id));
  }

  /** A timer's id derives from the key of the call that set it, and its run's id from that. */
  function runsSetBy({ record, steps }: RunState): string[] {
    return toolCallsOf(steps)
      .filter(({ name }) => name === "set_timer")
      .map(({ ref }) => ownedId(agent, derivedId(`${record.id}.${ref}`)));
  }

  function fire(timer: Row): void {
    const byId = eq(timers.id, timer.id);
    try {
      const request = requestFor(host, timer);
      const options = { id: ownedId(agent, timer.id), key: `timer/${timer.id}`, fingerprint: null };
      if (request) runs.start(request, { ...options, keepIfSkipped: true });
      close(byId);
    } catch (error) {
      if (!isHoldfastError(error)) throw error;
      db.transaction(() => {
        const waits = error.code === "too_many_queued";
        const outcome = waits ? "is late, and is tried again each minute" : "could not start its run";
        const message = `A timer of agent ${agent} ${outcome}. ${error.message}`;
        const id = `schedule.missed/${timer.id}`;
        raise({ id, type: "schedule.missed", agent, run_id: timer.setBy, message, data: { timer: timer.id } });
        if (waits) update(byId, { dueAt: now() + MINUTE_MS });
        else close(byId);
      });
    }
  }

  function update(which: SQL, changes: Partial<Row>): void {
    db.update(timers).set(changes).where(which).run();
    onChanged();
  }

  return {
    dueAt,
    find,
    add,
    fireDue,
    list,
    cancel,
    runsSetBy,
    cancelAll: () => close(isPending),
    cancelSetBy: (runIds: string[]) => close(isAmong(timers.setBy, runIds)),
    erase(): void {
      db.delete(timers).run();
      onChanged();
    },
  };
});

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

const refuse = (message: string) => new HoldfastError("invalid_tool_input", message);

export const setTimer = defineTool({
  name: "set_timer",
  description:
    "Wakes you once, later, with `input` as the message of a new run. Give `in_s` or `at`. That run may not see this conversation, so put all that it needs in `input`.",
  risk: "reversible_write",
  writes: "other",
  offered: "ifListed",
  input: z.strictObject({
    input: z.string().trim().min(1).max(10_000).describe("What you will be told when the timer fires"),
    in_s: z.number().optional().describe("Seconds from now"),
    at: z
      .string()
      .optional()
      .describe("Such as 2030-01-31T09:00, in the time zone that you were told, or with an offset"),
  }),
  async run({ input, in_s, at }, { key, runId, spec, now, signal }, host) {
    const timers = timersOf(host);
    const { timezone } = await host.settings.current();
    signal.throwIfAborted();
    const id = derivedId(key);
    if (timers.find(id)) return `Timer ${id} is set.`;

    const request = host.runs.get(runId)?.request;
    if (!request || !isMainAgentRun(request.task))
      throw new HoldfastError("denied", "A sub-agent cannot set a timer. Say in your answer that one is needed.");
    if ((in_s === undefined) === (at === undefined)) throw refuse("Give exactly one of `in_s` and `at`.");
    const from = now();
    const dueAt = in_s === undefined ? parseInstant(at?.trim() ?? "", timezone) : from + Math.ceil(in_s * 1000);
    if (dueAt === undefined) throw refuse("Write `at` as a real date and a time, such as 2030-01-31T09:00.");
    const { min_delay_s } = spec.timers;
    if (dueAt < from + min_delay_s * 1000 || dueAt > from + YEAR_S * 1000)
      throw refuse(`A timer must be from ${min_delay_s} s to a year away. It is now ${isoTime(from)}.`);

    timers.add({ id, dueAt, input, session: request.session, setBy: runId });
    return `Timer ${id} is set for ${isoTime(dueAt)}.`;
  },
});
