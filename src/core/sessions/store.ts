import { eq, sql } from "drizzle-orm";
import type { SessionSettings } from "../../contract/sessions.ts";
import { type Clock, type Database, lazily } from "../../storage/database.ts";
import { type Charge, NO_USAGE } from "../budget/bounds.ts";
import { isCallEnd } from "../runs/steps/queries.ts";
import { sessions } from "../runs/steps/schema.ts";
import { type LoggedStep, type Steps, stepsOf } from "../runs/steps/steps.ts";

export type SessionRow = typeof sessions.$inferSelect;

type Spending = Pick<Charge, "usage" | "nanos" | "estimated">;

const param = sql.placeholder;

/** Each session's settings and running totals, so that neither needs its runs to be read. */
export class SessionStore {
  readonly #db: Database;
  readonly #now: Clock;

  readonly #select = lazily(() =>
    this.#db
      .select()
      .from(sessions)
      .where(eq(sessions.name, param("name")))
      .prepare(),
  );
  readonly #countRun = lazily(() =>
    this.#db
      .insert(sessions)
      .values({ name: param("name"), runCount: 1, createdAt: param("now"), updatedAt: param("now") })
      .onConflictDoUpdate({
        target: sessions.name,
        set: { runCount: sql`${sessions.runCount} + 1`, updatedAt: sql`excluded.updated_at` },
      })
      .prepare(),
  );
  readonly #addSpending = lazily(() => {
    const columns = [...Object.keys(NO_USAGE), "nanos"].map((key) => [
      key,
      sql`${sql.identifier(key)} + ${param(key)}`,
    ]);
    return this.#db
      .update(sessions)
      .set({ ...Object.fromEntries(columns), estimated: sql`${sessions.estimated} or ${param("estimated")}` })
      .where(eq(sessions.name, param("name")))
      .prepare();
  });

  constructor({ db, now }: { db: Database; now: Clock }) {
    this.#db = db;
    this.#now = now;
  }

  find(name: string): SessionRow | undefined {
    return this.#select().get({ name });
  }

  settingsOf(name: string | null | undefined): SessionSettings {
    return (name && this.find(name)?.settings) || {};
  }

  countRun(name: string): void {
    this.#countRun().run({ name, now: this.#now() });
  }

  addSpending(name: string, step: LoggedStep, steps: Steps): void {
    const spending = spendingOf(step, steps);
    if (!spending) return;
    const { usage, nanos, estimated } = spending;
    this.#addSpending().run({ name, ...usage, nanos, estimated: Number(estimated) });
  }

  /** Creates the session if there is none. */
  save(name: string, fields: Partial<Pick<SessionRow, "settings" | "forkedFrom" | "runCount">>): SessionRow {
    const now = this.#now();
    return this.#db
      .insert(sessions)
      .values({ name, createdAt: now, updatedAt: now, ...fields })
      .onConflictDoUpdate({ target: sessions.name, set: fields })
      .returning()
      .get();
  }

  /** Without a name, all of them. */
  erase(name?: string): void {
    this.#db
      .delete(sessions)
      .where(name === undefined ? undefined : eq(sessions.name, name))
      .run();
  }
}

/** What a step adds to its session's totals. A child reports its total cost, and may do so again as that rises. */
function spendingOf(step: LoggedStep, steps: Steps): Spending | undefined {
  if (isCallEnd(step)) return step.charge;
  if (step.kind !== "child.reported") return undefined;
  const earlier = stepsOf(steps, "child.reported").findLast(({ id, seq }) => id === step.id && seq < step.seq);
  return { usage: NO_USAGE, nanos: step.nanos - (earlier?.nanos ?? 0), estimated: step.estimated };
}
