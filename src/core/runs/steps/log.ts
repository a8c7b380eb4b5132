import { and, asc, between, desc, eq, gt, isNull, like, lt, sql } from "drizzle-orm";
import { messageOf } from "../../../contract/errors.ts";
import { sanitizeArguments } from "../../../models/tool-calls.ts";
import { type Clock, type Database, firstBy, given, lazily } from "../../../storage/database.ts";
import { sharedCache } from "../../../storage/shared-cache.ts";
import { TransactionalMap } from "../../../storage/transactional.ts";
import { RunKeys } from "../idempotency.ts";
import type { RunRequest } from "../request.ts";
import { RunQueue } from "../scheduling/run-queue.ts";
import { grants, runKeys, runs, steps } from "./schema.ts";
import type { LoggedStep, RunRecord, RunState, Step } from "./steps.ts";
import { readParts } from "./stored-turn.ts";

/** More than the longest run can write, and it leaves room for a hundred million runs in an exact integer. */
const STEPS_PER_RUN = 2 ** 26;

const RUNS_PER_READ = 100;

/** A run that waits or has just ended is soon read again. Even the smallest takes a few kilobytes in memory. */
const openRecentRuns = sharedCache<RunState>(4_000_000, ({ chars }) => chars + 4000);

const param = sql.placeholder;
const keyOf = (head: Pick<RunRecord, "seq">, seq: number) => head.seq * STEPS_PER_RUN + seq;
const rangeOf = (head: RunRecord) => ({ from: keyOf(head, 0), to: keyOf(head, STEPS_PER_RUN - 1) });
const ofRun = (head: RunRecord) => between(steps.key, keyOf(head, 0), keyOf(head, STEPS_PER_RUN - 1));
const inRange = between(steps.key, param("from"), param("to"));
const isDelta = ({ kind }: Step) => kind.endsWith(".delta");

/** No step may make its run unreadable, or the run could never be ended or deleted. */
function toStep({ key, kind, data, at }: typeof steps.$inferSelect): LoggedStep {
  const seq = key % STEPS_PER_RUN;
  try {
    const step: LoggedStep = { ...JSON.parse(data), kind, seq, at };
    if (step.kind !== "model.ended") return step;
    return {
      ...step,
      parts: readParts(step.parts),
      ...(step.fenced && { fenced: step.fenced.map(sanitizeArguments) }),
    };
  } catch (error) {
    return { kind: "run.warning", message: `A step (${kind}) cannot be read: ${messageOf(error)}`, seq, at };
  }
}

/** Runs and their steps. Steps are only ever appended, except for the deltas, which may be pruned. */
export class RunLog {
  /** The runs that have not ended, oldest first. */
  readonly unfinished: Map<string, RunRecord>;
  /** The same runs, as the scheduler needs them. */
  readonly queue = new RunQueue();
  readonly keys: RunKeys;
  readonly #recent = openRecentRuns();
  /** Runs that a driver is working on. Whoever loads one gets the driver's copy, and so sees its every step. */
  readonly #active: Map<string, RunState>;
  readonly #db: Database;
  readonly #now: Clock;

  readonly #insertRun = lazily(() => {
    const values = { id: param("id"), session: param("session"), locks: param("locks"), deadline: param("deadline") };
    return this.#db
      .insert(runs)
      .values({ ...values, status: "queued", attempts: 0 })
      .returning()
      .prepare();
  });
  readonly #updateRun = lazily(() => {
    const set = {
      status: given("status"),
      attempts: given("attempts"),
      wakeAt: given("wakeAt"),
      endedAt: given("endedAt"),
    };
    return this.#db
      .update(runs)
      .set(set)
      .where(eq(runs.seq, param("seq")))
      .prepare();
  });
  readonly #selectRun = lazily(() =>
    this.#db
      .select()
      .from(runs)
      .where(eq(runs.id, param("id")))
      .prepare(),
  );
  readonly #selectSession = lazily(() => {
    const earlier = and(
      eq(runs.session, param("session")),
      gt(runs.seq, param("after")),
      lt(runs.seq, param("before")),
    );
    return this.#db
      .select()
      .from(runs)
      .where(earlier)
      .orderBy(firstBy(desc(runs.seq), RUNS_PER_READ))
      .prepare();
  });
  readonly #insertStep = lazily(() =>
    this.#db
      .insert(steps)
      .values({ key: given("key"), kind: given("kind"), data: given("data"), at: given("at") })
      .prepare(),
  );
  readonly #selectSteps = lazily(() =>
    this.#db
      .select()
      .from(steps)
      .where(and(inRange, sql`${steps.kind} not like '%.delta'`))
      .orderBy(asc(steps.key))
      .prepare(),
  );
  readonly #selectPage = lazily(() =>
    this.#db
      .select()
      .from(steps)
      .where(inRange)
      .orderBy(firstBy(steps.key, param("limit")))
      .prepare(),
  );
  readonly #selectLastKey = lazily(() =>
    this.#db
      .select({ key: sql<number>`max(${steps.key})` })
      .from(steps)
      .where(inRange)
      .prepare(),
  );

  constructor({ db, now }: { db: Database; now: Clock }) {
    this.#db = db;
    this.#now = now;
    this.unfinished = new TransactionalMap(db);
    this.#active = new TransactionalMap(db);
    this.keys = new RunKeys({ db, now });
    for (const head of db.select().from(runs).where(isNull(runs.endedAt)).orderBy(asc(runs.seq)).all())
      this.#track(head);
  }

  create(fields: Pick<RunRecord, "id" | "locks" | "deadline">, request: RunRequest, model: string): RunState {
    const head = this.#insertRun().get({ ...fields, session: request.session });
    const run: RunState = { head, request, steps: [], nextSeq: 0, chars: 0 };
    this.append(run, { kind: "run.accepted", order: request, model });
    this.#track(head);
    this.#db.afterCommit(() => this.#remember(run));
    return run;
  }

  load(id: string): RunState | undefined {
    const head = this.#active.get(id)?.head ?? this.unfinished.get(id) ?? this.#selectRun().get({ id });
    return head && this.open(head);
  }

  /** Like `read`, but keeps the run in memory for the next time. */
  open(head: RunRecord): RunState {
    const cached = this.#active.get(head.id) ?? this.#recent.get(head.id);
    if (cached) return cached;
    // It may have steps that the current transaction has written.
    this.#db.onRollback(() => this.#recent.delete(head.id));
    return this.#remember(this.read(head));
  }

  /** A session's runs between two `seq` values, newest first. They are read as they are asked for. */
  *recordsOfSession(session: string, { after = 0, before = Number.MAX_SAFE_INTEGER } = {}): Generator<RunRecord> {
    for (let edge: number | undefined = before; edge !== undefined; ) {
      const heads: RunRecord[] = this.#selectSession().all({ session, after, before: edge });
      yield* heads;
      edge = heads[RUNS_PER_READ - 1]?.seq;
    }
  }

  /** Oldest first. */
  recordsAfter(session: string, after: number, limit: number): RunRecord[] {
    const later = and(eq(runs.session, session), gt(runs.seq, after));
    return this.#db.select().from(runs).where(later).orderBy(asc(runs.seq)).limit(limit).all();
  }

  requestOf(head: RunRecord): RunRequest {
    return requestIn(head, this.stepsAfter(head, -1, 1));
  }

  /** Copies a run that has ended into another session. If it is private, the copy is private to `owner`. */
  copy(head: RunRecord, { id, session, owner }: { id: string; session: string; owner: string }): void {
    const copy = this.#db
      .insert(runs)
      .values({ ...head, seq: undefined, id, session })
      .returning()
      .get();
    const { from, to } = rangeOf(head);
    const moved = sql`json_replace(data, '$.order.session', ${session}, '$.order.privateTo', ${owner})`;
    const data = sql`iif(kind = 'run.accepted', ${moved}, data)`;
    this.#db.run(
      sql`insert into ${steps} (key, kind, data, at) select key + ${keyOf(copy, 0) - from}, kind, ${data}, at
        from ${steps} where key between ${from} and ${to}`,
    );
  }

  /** Removes an ended run. Its idempotency keys stay, so that a redelivery does not start it again. */
  remove(head: RunRecord): void {
    this.#db.delete(steps).where(ofRun(head)).run();
    this.#db.delete(runs).where(eq(runs.seq, head.seq)).run();
    this.#active.delete(head.id);
    this.#db.afterCommit(() => this.#recent.delete(head.id));
  }

  /** The run must have ended. */
  pruneDeltas(head: RunRecord): void {
    const deltas = and(ofRun(head), like(steps.kind, "%.delta"));
    const first = this.#db.select().from(steps).where(deltas).orderBy(asc(steps.key)).limit(1).get();
    if (!first) return;
    this.#db.delete(steps).where(deltas).run();
    this.#db
      .insert(steps)
      .values({ ...first, kind: "pruned.delta", data: "{}" })
      .run();
  }

  /** The prompt blocks among `ids` that no run uses. It reads the start of every run, so it is only for erasing. */
  unusedPrompts(ids: string[]): string[] {
    if (ids.length === 0) return [];
    const setup = sql`select data from ${steps} where key between seq * ${STEPS_PER_RUN} and (seq + 1) * ${STEPS_PER_RUN} - 1
      and kind = 'run.started' limit 1`;
    const unused = sql`select value from json_each(${JSON.stringify(ids)})
      except select block.value from ${runs}, json_each((${setup}), '$.setup.prompt') as block`;
    return this.#db.all<{ value: string }>(unused).map(({ value }) => value);
  }

  /** The runs that any run has started in other agents. It reads every step, so it is only for erasing. */
  childrenOutside(agent: string): { id: string; agent: string }[] {
    return this.#db.all(sql`select distinct data ->> 'id' as id, data ->> 'agent' as agent from ${steps}
      where kind = 'child.started' and data ->> 'agent' <> ${agent}`);
  }

  activate(run: RunState): void {
    this.#active.set(run.head.id, run);
    this.queue.setActive(run.head, true);
  }

  /** Call it when a driver has left a run, and once the transaction that ended a run is committed. */
  release(run: RunState): void {
    const { head } = run;
    this.#active.delete(head.id);
    this.#remember(run);
    if (head.endedAt === null) this.queue.setActive(head, false);
    else this.queue.remove(head);
  }

  append<Written extends Step>(run: RunState, step: Written): Written & { seq: number; at: number } {
    const { kind, ...data } = step;
    const logged = { ...step, seq: run.nextSeq, at: this.#now() };
    const json = JSON.stringify(data);
    this.#insertStep().run({ key: keyOf(run.head, logged.seq), kind, data: json, at: logged.at });
    const { nextSeq, chars } = run;
    const { length } = run.steps;
    // A new list, since projections keep their state with the old one.
    this.#db.onRollback(() => Object.assign(run, { nextSeq, chars, steps: run.steps.slice(0, length) }));
    // Any other copy of the run is out of date now.
    if (this.#recent.get(run.head.id) !== run) this.#recent.delete(run.head.id);
    run.nextSeq++;
    if (isDelta(step)) return logged;
    run.steps.push(logged);
    run.chars += json.length;
    return logged;
  }

  update(head: RunRecord, changes: Partial<Pick<RunRecord, "status" | "attempts" | "wakeAt" | "endedAt">>): void {
    this.#updateRun().run({ ...head, ...changes });
    const before = { ...head };
    this.#db.onRollback(() => this.queue.reposition(Object.assign(head, before)));
    Object.assign(head, changes);
    if (head.endedAt !== null) this.unfinished.delete(head.id);
    this.queue.reposition(head);
  }

  /** Moves the deadline of every unfinished run. Their order stays the same. */
  extendDeadlines(ms: number): void {
    this.#db
      .update(runs)
      .set({ deadline: sql`${runs.deadline} + ${ms}` })
      .where(isNull(runs.endedAt))
      .run();
    this.#db.afterCommit(() => {
      for (const head of this.unfinished.values()) head.deadline += ms;
    });
  }

  /** The runs that have ended since then, newest first. It may read every run, so it is only for erasing. */
  endedSince(time: number, limit: number): RunRecord[] {
    return this.#db.select().from(runs).where(gt(runs.endedAt, time)).orderBy(desc(runs.seq)).limit(limit).all();
  }

  /** The steps after `seq`, deltas included. */
  stepsAfter(head: RunRecord, seq: number, limit: number): LoggedStep[] {
    const from = keyOf(head, Math.min(seq + 1, STEPS_PER_RUN));
    return this.#selectPage()
      .all({ from, to: keyOf(head, STEPS_PER_RUN - 1), limit })
      .map(toStep);
  }

  /** Every run must have ended. */
  erase(): void {
    for (const table of [runs, steps, runKeys, grants]) this.#db.delete(table).run();
    this.#active.clear();
    this.#db.afterCommit(() => this.#recent.clear());
  }

  read(head: RunRecord): RunState {
    const active = this.#active.get(head.id);
    if (active) return active;
    const range = rangeOf(head);
    const rows = this.#selectSteps().all(range);
    const logged = rows.map(toStep);
    const chars = rows.reduce((sum, { data }) => sum + data.length, 0);
    const nextSeq = (this.#selectLastKey().get(range)?.key ?? range.from) - range.from + 1;
    return { head, request: requestIn(head, logged), steps: logged, nextSeq, chars };
  }

  #remember(run: RunState): RunState {
    this.#recent.set(run.head.id, run);
    return run;
  }

  #track(head: RunRecord): void {
    this.unfinished.set(head.id, head);
    this.queue.add(head);
    this.#db.onRollback(() => this.queue.remove(head));
  }
}

function requestIn(head: RunRecord, [first]: LoggedStep[]): RunRequest {
  if (first?.kind !== "run.accepted") throw new Error(`Run ${head.id} has lost its first step`);
  return first.order;
}
