import type { Wait } from "../../tools/tool.ts";
import { pendingApprovals } from "../approvals/state.ts";
import type { RunLog } from "../steps/log.ts";
import { childrenOf, openRemoteCall } from "../steps/queries.ts";
import { lastOf, type RunRecord, type RunState } from "../steps/steps.ts";

/** What a waiting run waits for cannot grow until its next attempt, so it is read once per attempt. */
const reasonsByRun = new WeakMap<RunRecord, { attempts: number; reasons: Wait["reason"][] }>();

/** False if the run is certainly not waiting for any of these. It lets a scan of thousands of runs load only a few. */
export function mayWaitFor(log: RunLog, record: RunRecord, ...wanted: Wait["reason"][]): boolean {
  if (record.status !== "waiting") return record.status === "running";
  const cached = reasonsByRun.get(record);
  const reasons = cached?.attempts === record.attempts ? cached.reasons : reasonsOf(log.open(record));
  reasonsByRun.set(record, { attempts: record.attempts, reasons });
  return wanted.some((reason) => reasons.includes(reason));
}

/** Calls that run concurrently may wait for different things, and a pause hides what the run was waiting for. */
function reasonsOf({ steps }: RunState): Wait["reason"][] {
  const reasons: (Wait["reason"] | false | undefined)[] = [
    lastOf(steps, "run.waiting")?.reason,
    pendingApprovals(steps).length > 0 && "approval",
    childrenOf(steps).some(({ report }) => !report) && "children",
    openRemoteCall(steps) && "remote",
  ];
  return reasons.flatMap((reason) => reason || []);
}
