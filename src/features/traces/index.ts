import type { AgentHooks } from "../../core/hooks.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { type EndedRun, exportRuns } from "./export.ts";
import { logStep } from "./logs.ts";

export function wireTraces({ runtime, outbox }: Kit): AgentHooks {
  const { agent, fleet, now } = runtime;
  const ended = outbox.sender<EndedRun>("traces", async (runs) => {
    const { tracing } = (await fleet.current()).settings;
    if (tracing) await exportRuns(runs, tracing, runtime);
  });
  return {
    onStep: (run, step) => logStep(run, step, agent),
    onEnded({ head }) {
      // Just after a restart the settings are not known yet, and the route decides.
      if (fleet.settings?.tracing !== null) ended.add({ id: head.id, at: now() });
    },
  };
}
