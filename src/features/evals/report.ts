import { desc, lt } from "drizzle-orm";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { CaseOutcome, type Eval } from "../../contract/evals.ts";
import type { PageQuery } from "../../contract/fields.ts";
import { type AgentHost, type RunRequest, type RunState, stepsOf, toDollars, toNanos } from "../../core/index.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { rounded } from "./grading.ts";
import { deleteUnusedDraft, Plan } from "./plan.ts";
import { evals } from "./schema.ts";

export const refOf = (side: string, index: number) => `${side}-${index}`;

export const planOf = ({ task }: RunRequest): Plan | undefined =>
  task.kind === "procedure" && task.name === "eval" ? Plan.parse(task.params) : undefined;

export function reportOf(run: RunState, agent: string): Eval {
  const plan = planOf(run.request);
  if (!plan) throw new HoldfastError("not_found", "That run is not an eval.");
  const stored = new Map(stepsOf(run.steps, "noted").map(({ ref, value }) => [ref, value]));
  const results = plan.cases.flatMap((golden, index) => {
    const outcomeOf = (side: string) => CaseOutcome.safeParse(stored.get(refOf(side, index))).data ?? null;
    const [now, baseline] = [outcomeOf("candidate"), outcomeOf("baseline")];
    if (!now || (plan.baseline && !baseline)) return [];
    const regressed = baseline !== null && now.verdict !== "pass" && !isKnownFailure(now, baseline);
    return { ...golden, ...now, baseline, regressed };
  });
  const isOk = ({ regressed, verdict }: Eval["results"][number]) => (plan.baseline ? !regressed : verdict === "pass");
  const { id, status } = run.record;
  const before = results.flatMap(({ baseline }) => baseline ?? []);
  return {
    id,
    agent,
    status,
    ok: status === "succeeded" && results.every(isOk),
    cases: plan.cases.length,
    judge: plan.judge,
    ...totalsOf(plan.candidate.commit, results),
    baseline: plan.baseline && totalsOf(plan.baseline.commit, before),
    created_at: isoTime(run.steps[0]?.at ?? 0),
    results,
  };
}

/** A failure is no regression if the baseline failed the same checks. An error on either side proves nothing. */
const isKnownFailure = (now: CaseOutcome, baseline: CaseOutcome): boolean =>
  now.verdict === "fail" &&
  baseline.verdict === "fail" &&
  (now.failed_checks ?? []).every((check) => baseline.failed_checks?.includes(check));

function totalsOf(commit: string | null, outcomes: CaseOutcome[]) {
  const scores = outcomes.flatMap(({ weighted_score }) => weighted_score ?? []);
  return {
    commit,
    passed: outcomes.filter(({ verdict }) => verdict === "pass").length,
    mean_score: scores.length > 0 ? rounded(scores.reduce((sum, score) => sum + score) / scores.length) : null,
    cost_usd: toDollars(outcomes.reduce((sum, { cost_usd }) => sum + toNanos(cost_usd), 0)),
  };
}

/** Called in the transaction that ends any run. */
export function saveEvalSummary(host: AgentHost, run: RunState): void {
  const plan = planOf(run.request);
  if (!plan) return;
  const { results: _, ...summary } = reportOf(run, host.agent);
  host.db.insert(evals).values({ summary }).run();
  deleteUnusedDraft(host, plan.candidate.pin);
}

export function listEvals({ db }: Pick<AgentHost, "db">, { limit, cursor }: PageQuery) {
  const rows = db
    .select()
    .from(evals)
    .where(lt(evals.seq, readCursor(cursor, z.int()) ?? Number.MAX_SAFE_INTEGER))
    .orderBy(desc(evals.seq))
    .limit(limit + 1)
    .all();
  return toPage(rows, limit, { position: ({ seq }) => seq, item: ({ summary }) => summary });
}
