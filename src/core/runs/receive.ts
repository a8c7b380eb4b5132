import { failureOf, isHoldfastError, noSuchAgent } from "../../contract/errors.ts";
import { acceptRun } from "./accept.ts";
import { notifyChildren, receiveReport, sendReport } from "./children.ts";
import { eraseChild } from "./erase.ts";
import { cancelRun, supersedeRun } from "./finish.ts";
import type { AgentMessage } from "./peers.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { mayWaitFor } from "./scheduling/waits.ts";
import { nextCallId } from "./steps/queries.ts";
import { wake } from "./steps/record.ts";
import { lastOf } from "./steps/steps.ts";
import { releaseHolds } from "./wallet.ts";

export async function receive(runtime: Runtime, message: AgentMessage): Promise<void> {
  switch (message.kind) {
    case "spawn":
      return receiveChild(runtime, message.id, message.order);
    case "cancel":
      return cancelRun(runtime, message.run);
    case "erase":
      return eraseChild(runtime, message.run);
    case "report":
      return receiveReport(runtime, message.parent, message.report);
    case "reconsider":
      return recheckBudget(runtime, message.run);
    case "supersede":
      return supersedeRun(runtime, message.run);
    case "refresh":
      await runtime.fleet.refresh();
      return runtime.scheduleWork();
    default:
      // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
      throw new Error("This release does not know that message.");
  }
}

/** After a cap has changed: wakes a run that waits for money, and notifies its children. */
export function recheckBudget(runtime: Runtime, id: string): void {
  const { log } = runtime;
  const record = log.unfinished.get(id);
  if (!record || !mayWaitFor(log, record, "budget", "hold", "children")) return;
  const run = log.open(record);
  runtime.db.transaction(() => {
    notifyChildren(runtime, run, "reconsider");
    const reason = lastOf(run.steps, "run.waiting")?.reason;
    if (record.status === "running" || reason === "budget" || reason === "hold") wake(runtime, id);
  });
}

/** A child that cannot be accepted is reported to its parent as failed, since there is no caller to refuse. */
function receiveChild(runtime: Runtime, id: string, request: RunRequest): void {
  if (runtime.log.load(id)) return;
  try {
    if (!runtime.files.exists) throw noSuchAgent(runtime.agent);
    acceptRun(runtime, request, { id });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    runtime.db.transaction(() => {
      releaseHolds(runtime, [nextCallId(id, [])]);
      const result = { status: "failed", error: failureOf(error), output: null } as const;
      sendReport(runtime, request, { id, revision: 0, ...result, nanos: 0, estimated: false });
    });
  }
}
