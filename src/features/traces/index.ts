import { costOfTree, type Feature, type LoggedStep, type RunState, toDollars, toolCallAt } from "../../core/index.ts";
import { type EndedRun, exportRuns } from "./export.ts";
import { traceIdOf } from "./spans.ts";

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
      onEnded({ record }) {
        // Just after a restart the settings are not known yet, and `send` decides.
        if (settings.cached()?.tracing !== null) ended.add({ id: record.id, at: now() });
      },
    };
  },
};

/** Logs a run's end and its errors, as objects whose fields Workers Logs indexes. They contain no message text. */
function logStep(run: RunState, step: LoggedStep, agent: string): void {
  const entry = entryOf(run, step);
  if (!entry) return;
  const level = step.kind === "run.ended" && step.status === "succeeded" ? "info" : "warn";
  console[level]({ event: step.kind, run_id: run.record.id, agent, ...entry, trace_id: traceIdOf(run) });
}

function entryOf({ request, steps }: RunState, step: LoggedStep): object | undefined {
  switch (step.kind) {
    case "run.ended":
      return {
        status: step.status,
        code: step.error?.code ?? null,
        trigger: request.trigger,
        cost_usd: toDollars(costOfTree(steps).nanos),
        duration_ms: step.at - (steps[0] ?? step).at,
      };
    case "model.discarded":
      return { model: step.model, reason: step.reason, will_retry: step.retryAt !== undefined };
    case "tool.ended":
      if (step.status === "ok") return undefined;
      return { tool: toolCallAt(steps, step.ref)?.name.slice(0, 128), status: step.status };
    default:
      return undefined;
  }
}
