import type { Outbox } from "../../../storage/outbox.ts";
import type { AgentHooks } from "../../hooks.ts";
import { type HookEvent, hooksAt, runHooks } from "../../tools/hooks.ts";
import type { Runtime } from "../runtime.ts";
import { specIfValid } from "../setup.ts";
import { lastOf, setupOf, stepsOf } from "../steps/steps.ts";
import { aboutRun, hookContext } from "./hook-calls.ts";

/**
 * A run that is about to succeed waits for its `run_end` hooks. For any other status they are notified afterwards, and
 * their verdict is ignored.
 */
export function tellHooksOfOtherEnds(runtime: Runtime, outbox: Outbox): AgentHooks {
  const route = outbox.sender<HookEvent>(
    "hooks",
    async (events) => {
      if (!runtime.files.exists) return;
      for (const event of events)
        await runHooks(event, hookContext(runtime, `${event.run_id}.end`, new AbortController().signal));
    },
    { survivesRestore: false },
  );
  return {
    onEnded(run) {
      const end = lastOf(run.steps, "run.ended");
      if (!end || end.status === "succeeded" || !setupOf(run.steps)) return;
      if (run.request.task.kind === "conversation" && run.request.task.role !== undefined) return;
      const hasHeard = stepsOf(run.steps, "hook.ran").some(({ point }) => point === "run_end");
      if (hasHeard || hooksAt(specIfValid(runtime) ?? {}, "run_end").length === 0) return;
      route.add({ hook: "run_end", ...aboutRun(runtime.agent, run), status: end.status, error: end.error });
    },
  };
}
