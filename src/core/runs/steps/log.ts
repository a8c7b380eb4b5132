import { and, asc, between, desc, eq, gt, isNull, like, lt, sql } from "drizzle-orm";
import { messageOf } from "../../../contract/errors.ts";
import { sanitizeArguments } from "../../../models/tool-calls.ts";
import { type Clock, type Database, lazily, setParam } from "../../../storage/database.ts";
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
const keyOf = (record: Pick<RunRecord, "seq">, seq: number) => record.seq * STEPS_PER_RUN + seq;
const rangeOf = (record: RunRecord) => ({ from: keyOf(record, 0), to: keyOf(record, STEPS_PER_RUN - 1) });
const ofRun = (record: RunRecord) => between(steps.key, keyOf(record, 0), keyOf(record, STEPS_PER_RUN - 1));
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
  /** The runs that have not ended. */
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
      status: setParam("status"),
      attempts: setParam("attempts"),
      wakeAt: setParam("wakeAt"),
      endedAt: setParam("endedAt"),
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
    return this.#db.select().from(runs).where(earlier).orderBy(desc(runs.seq)).limit(RUNS_PER_READ).prepare();
  });
  readonly #insertStep = lazily(() =>
    this.#db
      .insert(steps)
      .values({ key: param("key"), kind: param("kind"), data: param("data"), at: param("at") })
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
    this.#db.select().from(steps).where(inRange).orderBy(steps.key).limit(param("limit")).prepare(),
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
    for (const record of db.select().from(runs).where(isNull(runs.endedAt)).orderBy(asc(runs.seq)).all())
      this.#track(record);
  }

  create(fields: Pick<RunRecord, "id" | "locks" | "deadline">, request: RunRequest, model: string): RunState {
    const record = this.#insertRun().get({ ...fields, session: request.session });
    const run: RunState = { record, request, steps: [], nextSeq: 0, chars: 0 };
    this.append(run, { kind: "run.accepted", order: request, model });
    this.#track(record);
    this.#db.afterCommit(() => this.#remember(run));
    return run;
  }

  load(id: string): RunState | undefined {
    const record = this.#active.get(id)?.record ?? this.unfinished.get(id) ?? this.#selectRun().get({ id });
    return record && this.open(record);
  }

  /** Like `read`, but keeps the run in memory for the next time. */
  open(record: RunRecord): RunState {
    const cached = this.#active.get(record.id) ?? this.#recent.get(record.id);
    if (cached) return cached;
    // It may have steps that the current transaction has written.
    this.#db.onRollback(() => this.#recent.delete(record.id));
    return this.#remember(this.read(record));
  }

  /** A session's runs between two `seq` values, newest first. They are read as they are asked for. */
  *recordsOfSession(session: string, { after = 0, before = Number.MAX_SAFE_INTEGER } = {}): Generator<RunRecord> {
    for (let edge: number | undefined = before; edge !== undefined; ) {
      const records: RunRecord[] = this.#selectSession().all({ session, after, before: edge });
      yield* records;
      edge = records[RUNS_PER_READ - 1]?.seq;
    }
  }

  /** Oldest first. */
  recordsAfter(session: string, after: number, limit: number): RunRecord[] {
    const later = and(eq(runs.session, session), gt(runs.seq, after));
    return this.#db.select().from(runs).where(later).orderBy(asc(runs.seq)).limit(limit).all();
  }

  requestOf(record: RunRecord): RunRequest {
    return requestIn(record, this.stepsAfter(record, -1, 1));
  }

  /** Copies a run that has ended into another session. If it is private, the copy is private to `owner`. */
  copy(record: RunRecord, { id, session, owner }: { id: string; session: string; owner: string }): void {
    const copy = this.#db
      .insert(runs)
      .values({ ...record, seq: undefined, id, session })
      .returning()
      .get();
    const { from, to } = rangeOf(record);
    const moved = sql`json_replace(data, '$.order.session', ${session}, '$.order.privateTo', ${owner})`;
    const data = sql`iif(kind = 'run.accepted', ${moved}, data)`;
    this.#db.run(
      sql`insert into ${steps} (key, kind, data, at) select key + ${keyOf(copy, 0) - from}, kind, ${data}, at
        from ${steps} where key between ${from} and ${to}`,
    );
  }

  /** Removes an ended run. Its idempotency keys stay, so that a redelivery does not start it again. */
  remove(record: RunRecord): void {
    this.#db.delete(steps).where(ofRun(record)).run();
    this.#db.delete(runs).where(eq(runs.seq, record.seq)).run();
    this.#active.delete(record.id);
    this.#db.afterCommit(() => this.#recent.delete(record.id));
  }

  /** The run must have ended. */
  pruneDeltas(record: RunRecord): void {
    const deltas = and(ofRun(record), like(steps.kind, "%.delta"));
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
    this.#active.set(run.record.id, run);
    this.queue.setActive(run.record, true);
  }

  /** Call it when a driver has left a run, and once the transaction that ended a run is committed. */
  release(run: RunState): void {
    const { record } = run;
    this.#active.delete(record.id);
    this.#remember(run);
    if (record.endedAt === null) this.queue.setActive(record, false);
    else this.queue.remove(record);
  }

  append<Written extends Step>(run: RunState, step: Written): Written & { seq: number; at: number } {
    const { kind, ...data } = step;
    const logged = { ...step, seq: run.nextSeq, at: this.#now() };
    const json = JSON.stringify(data);
    this.#insertStep().run({ key: keyOf(run.record, logged.seq), kind, data: json, at: logged.at });
    const { nextSeq, chars } = run;
    const { length } = run.steps;
    // A new list, since projections keep their state with the old one.
    this.#db.onRollback(() => Object.assign(run, { nextSeq, chars, steps: run.steps.slice(0, length) }));
    // Any other copy of the run is out of date now.
    if (this.#recent.get(run.record.id) !== run) this.#recent.delete(run.record.id);
    run.nextSeq++;
    if (isDelta(step)) return logged;
    run.steps.push(logged);
    run.chars += json.length;
    return logged;
  }

  update(record: RunRecord, changes: Partial<Pick<RunRecord, "status" | "attempts" | "wakeAt" | "endedAt">>): void {
    this.#updateRun().run({ ...record, ...changes });
    const before = { ...record };
    this.#db.onRollback(() => this.queue.reposition(Object.assign(record, before)));
    Object.assign(record, changes);
    if (record.endedAt !== null) this.unfinished.delete(record.id);
    this.queue.reposition(record);
  }

  /** Moves the deadline of every unfinished run. Their order stays the same. */
  extendDeadlines(ms: number): void {
    this.#db
      .update(runs)
      .set({ deadline: sql`${runs.deadline} + ${ms}` })
      .where(isNull(runs.endedAt))
      .run();
    this.#db.afterCommit(() => {
      for (const record of this.unfinished.values()) record.deadline += ms;
    });
  }

  /** The runs that have ended since then, newest first. It may read every run, so it is only for erasing. */
  endedSince(time: number, limit: number): RunRecord[] {
    return this.#db.select().from(runs).where(gt(runs.endedAt, time)).orderBy(desc(runs.seq)).limit(limit).all();
  }

  /** The steps after `seq`, deltas included. */
  stepsAfter(record: RunRecord, seq: number, limit: number): LoggedStep[] {
    const from = keyOf(record, Math.min(seq + 1, STEPS_PER_RUN));
    return this.#selectPage()
      .all({ from, to: keyOf(record, STEPS_PER_RUN - 1), limit })
      .map(toStep);
  }

  /** Every run must have ended. */
  erase(): void {
    for (const table of [runs, steps, runKeys, grants]) this.#db.delete(table).run();
    this.#active.clear();
    this.#db.afterCommit(() => this.#recent.clear());
  }

  read(record: RunRecord): RunState {
    const active = this.#active.get(record.id);
    if (active) return active;
    const range = rangeOf(record);
    const rows = this.#selectSteps().all(range);
    const logged = rows.map(toStep);
    const chars = rows.reduce((sum, { data }) => sum + data.length, 0);
    const nextSeq = (this.#selectLastKey().get(range)?.key ?? range.from) - range.from + 1;
    return { record, request: requestIn(record, logged), steps: logged, nextSeq, chars };
  }

  #remember(run: RunState): RunState {
    this.#recent.set(run.record.id, run);
    return run;
  }

  #track(record: RunRecord): void {
    this.unfinished.set(record.id, record);
    this.queue.add(record);
    this.#db.onRollback(() => this.queue.remove(record));
  }
}

function requestIn(record: RunRecord, [first]: LoggedStep[]): RunRequest {
  if (first?.kind !== "run.accepted") throw new Error(`Run ${record.id} has lost its first step`);
  return first.order;
}
