import type { Feature } from "../../core/index.ts";
import { type EndedRun, exportRuns } from "./export.ts";
import { logStep } from "./logs.ts";

export const traces: Feature = {
  attach(host) {
    const { agent, settings, outbox, now } = host;
    const { fetch, secrets } = host.platform;
    const send = async (runs: EndedRun[]) => {
      const { tracing } = await settings.current();
      if (tracing) await exportRuns(runs, tracing, { ...host, fetch, secrets });
    };
    const ended = outbox.sender("traces", send, { survivesRestore: false });
    return {
      onStep: (run, step) => logStep(run, step, agent),
      onEnded({ head }) {
        // Just after a restart the settings are not known yet, and `send` decides.
        if (settings.cached()?.tracing !== null) ended.add({ id: head.id, at: now() });
      },
    };
  },
};
