import { HoldfastError } from "../../../contract/errors.ts";
import { describeVerdict, type HookContext, type HookEvent, type HookVerdict, runHooks } from "../../tools/hooks.ts";
import type { Wait } from "../../tools/tool.ts";
import { askPerson } from "../approvals/approvals.ts";
import { type HookInvocation, hookVerdictFor } from "../loop/hook-state.ts";
import { specOf } from "../pins.ts";
import { isDryRun } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { appendStep, transact } from "../steps/record.ts";
import type { RunState } from "../steps/steps.ts";

/** The fields that every hook event has. */
export function aboutRun(agent: string, { head, request }: RunState) {
  return { agent, run_id: head.id, session: head.session, trigger: request.trigger };
}

export function hookContext(
  { files, code, fetch, now, secrets, hooks }: Runtime,
  key: string,
  signal: AbortSignal,
): HookContext {
  // Standard Webhooks joins the id to the body with dots, so the id has none.
  return {
    spec: files.spec,
    key: key.replaceAll(".", "_"),
    plugins: code.plugins,
    runScript: hooks.find(({ runScript }) => runScript)?.runScript,
    fetch,
    now,
    signal,
    readSecret: (name) => secrets.read(name),
  };
}

/** Runs the hooks once per key, and stores their verdict as a step. */
export async function consultHooks(
  runtime: Runtime,
  attempt: Attempt,
  key: string,
  event: HookEvent,
): Promise<HookVerdict> {
  const { run, signal } = attempt;
  const earlier = hookVerdictFor(run.steps, key);
  if (earlier) return earlier;
  const verdict = await runHooks(
    { ...aboutRun(runtime.agent, run), ...event },
    { ...hookContext(runtime, `${run.head.id}.${key}`, signal), spec: specOf(runtime, run.request) },
  );
  return transact(runtime, attempt, () =>
    appendStep(runtime, run, { kind: "hook.ran", key, point: event.hook, ...verdict }),
  );
}

/** Runs the hooks, and requests an approval if they ask for one. The loop reads the outcome from the steps. */
export async function invokeHooks(
  runtime: Runtime,
  attempt: Attempt,
  { key, event }: HookInvocation,
): Promise<Wait | undefined> {
  const verdict = await consultHooks(runtime, attempt, key, event);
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
