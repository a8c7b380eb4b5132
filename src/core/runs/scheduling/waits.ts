import type { Wait } from "../../tools/tool.ts";
import { pendingApprovals } from "../approvals/approval-state.ts";
import { openRemoteCall } from "../model-call/remote-state.ts";
import type { RunLog } from "../steps/log.ts";
import { childrenOf } from "../steps/queries.ts";
import { lastOf, type RunRecord, type RunState } from "../steps/steps.ts";

/** What a waiting run waits for cannot grow until its next attempt, so it is read once per attempt. */
const known = new WeakMap<RunRecord, { attempts: number; reasons: Wait["reason"][] }>();

/** False if the run is certainly not waiting for any of these. It lets a scan of thousands of runs load only a few. */
export function mayWaitFor(log: RunLog, head: RunRecord, ...wanted: Wait["reason"][]): boolean {
  if (head.status !== "waiting") return head.status === "running";
  const cached = known.get(head);
  const reasons = cached?.attempts === head.attempts ? cached.reasons : reasonsOf(log.open(head));
  known.set(head, { attempts: head.attempts, reasons });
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
