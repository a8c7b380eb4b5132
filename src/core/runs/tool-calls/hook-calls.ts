import { HoldfastError } from "../../../contract/errors.ts";
import type { Outbox } from "../../../storage/outbox.ts";
import type { AgentHooks } from "../../hooks.ts";
import type { Wait } from "../../tools/tool.ts";
import {
  describeVerdict,
  type HookContext,
  type HookEvent,
  type HookVerdict,
  hooksAt,
  runHooks,
} from "../../tools/user-hooks.ts";
import { askPerson } from "../approvals/decide.ts";
import { type HookInvocation, hookVerdictFor } from "../loop/hook-state.ts";
import { specOf } from "../pins.ts";
import { isConsultation, isDryRun } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { specIfValid } from "../setup.ts";
import { appendInAttempt } from "../steps/record.ts";
import { lastOf, type RunState, setupOf, stepsOf } from "../steps/steps.ts";

/** The fields that every hook event has. */
function runFieldsOf(agent: string, { record, request }: RunState) {
  return { agent, run_id: record.id, session: record.session, trigger: request.trigger };
}

function hookContext(runtime: Runtime, key: string, signal: AbortSignal): HookContext {
  const { files, code, fetch, now, secrets, featureHooks } = runtime;
  // Standard Webhooks joins the id to the body with dots, so the id has none.
  return {
    spec: files.spec,
    key: key.replaceAll(".", "_"),
    plugins: code.plugins,
    runScript: featureHooks.find(({ runScript }) => runScript)?.runScript,
    fetch,
    now,
    signal,
    readSecret: (name) => secrets.read(name),
  };
}

/** Runs the hooks once per key, and stores their verdict as a step. */
export async function runHooksOnce(
  runtime: Runtime,
  attempt: Attempt,
  key: string,
  event: HookEvent,
): Promise<HookVerdict> {
  const { run, signal } = attempt;
  const earlier = hookVerdictFor(run.steps, key);
  if (earlier) return earlier;
  const verdict = await runHooks(
    { ...runFieldsOf(runtime.agent, run), ...event },
    { ...hookContext(runtime, `${run.record.id}.${key}`, signal), spec: specOf(runtime, run.request) },
  );
  return appendInAttempt(runtime, attempt, { kind: "hook.ran", key, point: event.hook, ...verdict });
}

/** Runs the hooks, and requests an approval if they ask for one. The loop reads the outcome from the steps. */
export async function runHooksAndAsk(
  runtime: Runtime,
  attempt: Attempt,
  { key, event }: HookInvocation,
): Promise<Wait | undefined> {
  const verdict = await runHooksOnce(runtime, attempt, key, event);
  if (verdict.action !== "ask") return undefined;
  const { hook, ...shown } = event;
  const why = describeVerdict(hook, verdict);
  if (isDryRun(attempt.run.request)) throw new HoldfastError("denied", `A dry run has nobody to ask, and ${why}`);
  const answer = askPerson(runtime, attempt, key, {
    kind: "hook",
    tool: event.tool ?? hook,
    input: { ...shown, ...verdict.change },
    risk: "read_only",
    why,
  });
  return "wait" in answer ? answer.wait : undefined;
}

/**
 * A run that is about to succeed waits for its `run_end` hooks. For any other status they are notified afterwards, and
 * their verdict is ignored.
 */
export function runEndNotifier(runtime: Runtime, outbox: Outbox): AgentHooks {
  const sender = outbox.sender<HookEvent>(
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
      if (isConsultation(run.request.task)) return;
      const hasRun = stepsOf(run.steps, "hook.ran").some(({ point }) => point === "run_end");
      if (hasRun || hooksAt(specIfValid(runtime) ?? {}, "run_end").length === 0) return;
      sender.add({ hook: "run_end", ...runFieldsOf(runtime.agent, run), status: end.status, error: end.error });
    },
  };
}
