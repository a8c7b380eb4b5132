import { HoldfastError } from "../../../contract/errors.ts";
import type { AgentHooks } from "../../hooks.ts";
import type { Wait } from "../../tools/tool.ts";
import { checkDelegation, childId } from "../children.ts";
import type { Delegations, HelperBatch, Task } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import { nextCallId } from "../steps/queries.ts";
import { lastOf, type RunState, stepsOf } from "../steps/steps.ts";
import { releaseHolds } from "../wallet.ts";
import { AWAIT_CHILDREN, type Workflow } from "../workflows/workflow.ts";
import { jobOf, runHelpers } from "./dispatch.ts";
import { batchResult, itemCallId, itemsOfBatch, resultsOf } from "./items.ts";
import { reserveBatch } from "./reserve.ts";

/** A batch of helpers or of delegations reserves the money for all its items, and then waits for their results. */
export function batchHooks(runtime: Runtime): AgentHooks {
  const advance: Workflow = async ({ run }) => {
    const { task } = run.request;
    const attempt = runtime.attempts.get(run.record.id);
    if (!attempt || !isBatch(task)) throw new Error("The run is not a running batch.");
    const waitFor = (wait: Wait | undefined) => wait && { wait };

    if (!lastOf(run.steps, "batch.reserved")) return waitFor(await reserveBatch(runtime, attempt, task));
    // This runs whenever a helper ends, so the results are assembled only after the last one.
    if (task.kind === "helpers" && itemsOfBatch(task, run.steps).some(({ result }) => !result))
      return waitFor(await runHelpers(runtime, attempt, task));
    return batchResult(resultsOf(run)) ?? AWAIT_CHILDREN;
  };

  return {
    workflows: { helpers: advance, delegations: advance },
    validateTask(task) {
      if (task.kind === "helpers") checkSources(task);
      for (const { agent } of task.kind === "delegations" ? task.delegations : [])
        checkDelegation(agent, { agent: runtime.agent, spec: runtime.files.spec, delegationsLeft: 1 });
    },
    onEnded(run) {
      const { task } = run.request;
      if (!isBatch(task) || run.record.status === "succeeded") return;
      releaseHolds(runtime, unusedHolds(run, task));
      for (const { reason, slot } of stepsOf(run.steps, "model.discarded"))
        if (reason === "stopped" && slot !== undefined)
          runtime.db.afterCommit(() => void runtime.peers.hangUp(jobOf(run, slot)).catch(() => {}));
    },
    view(run, { warnings }) {
      const results = resultsOf(run);
      if (results.length === 0) return undefined;
      // Release 0.1.0 let a batch succeed with failed items.
      const failures = results.filter(({ status }) => status !== "succeeded").length;
      if (run.record.status !== "succeeded" || failures === 0) return { results };
      return { results, warnings: [...warnings, `${failures} of the ${results.length} results did not succeed.`] };
    },
  };
}

const isBatch = (task: Task): task is HelperBatch | Delegations =>
  task.kind === "helpers" || task.kind === "delegations";

function checkSources({ prompts, sources, sources_per_prompt }: HelperBatch): void {
  if (sources && sources_per_prompt)
    throw new HoldfastError("invalid_request", "Give `sources` or `sources_per_prompt`, not both.");
  if (sources_per_prompt && sources_per_prompt.length !== prompts.length)
    throw new HoldfastError("invalid_request", "sources_per_prompt needs one list for each prompt.");
}

/** The holds that may have been taken for calls which now will not be made. */
function unusedHolds({ record, steps }: RunState, task: HelperBatch | Delegations): string[] {
  if (task.kind === "helpers")
    return itemsOfBatch(task, steps).flatMap((item) => (item.result ? [] : itemCallId(record.id, item)));
  // Once the children have been started, each releases its own.
  if (lastOf(steps, "batch.reserved")) return [];
  return task.delegations.map(({ agent }, position) => nextCallId(childId(agent, record.id, String(position)), []));
}
