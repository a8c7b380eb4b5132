import { desc } from "drizzle-orm";
import type { Failure } from "../../contract/errors.ts";
import { type AgentHost, isCallEnd, lastOf, type ModelCallEnd, runs as runTable, stepsOf } from "../../core/index.ts";
import { splitModel } from "../../models/names.ts";

const RUNS_READ = 20;

/** Problems that show only in an agent's latest runs, and not in its configuration. */
export interface RecentRuns {
  /** By provider: the last call that it answered or refused. */
  lastCalls: Map<string, { run: string; model: string; end: ModelCallEnd }>;
  /** The error of the latest run that has ended, if a cap skipped it. */
  skip?: Failure;
}

export function recentRunsOf({ db, runs }: Pick<AgentHost, "db" | "runs">): RecentRuns {
  const recent: RecentRuns = { lastCalls: new Map() };
  for (const head of db.select().from(runTable).orderBy(desc(runTable.seq)).limit(RUNS_READ).all().reverse()) {
    const { steps } = runs.read(head);
    const end = lastOf(steps, "run.ended");
    if (end) recent.skip = (end.status === "skipped" && end.error) || undefined;

    const models = new Map(stepsOf(steps, "model.started").map(({ callId, model }) => [callId, model]));
    for (const call of steps.filter(isCallEnd).filter(isConclusive)) {
      const model = models.get(call.callId) ?? "";
      const { provider } = splitModel(model);
      if (call.at >= (recent.lastCalls.get(provider)?.end.at ?? 0))
        recent.lastCalls.set(provider, { run: head.id, model, end: call });
    }
  }
  return recent;
}

/** A call that was cancelled, or that never got through, says nothing about the key. */
const isConclusive = (call: ModelCallEnd): boolean =>
  call.kind === "model.ended" || !["transient", "interrupted", "stopped"].includes(call.reason);
