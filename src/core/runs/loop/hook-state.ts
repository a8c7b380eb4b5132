import type { AgentSpec } from "../../../config/agent-spec.ts";
import type { HookPoint } from "../../../config/keys/hooks.ts";
import type { Failure } from "../../../contract/errors.ts";
import { describeRefusal } from "../../tools/pipeline.ts";
import { describeVerdict, type HookEvent, type HookVerdict, hooksAt } from "../../tools/user-hooks.ts";
import { approvalFor } from "../approvals/state.ts";
import { projection } from "../steps/projection.ts";
import type { ToolCallState } from "../steps/queries.ts";
import type { LoggedStep, Steps } from "../steps/steps.ts";

/** One call of the hooks at a point of a run. `key` names it within the run. */
export interface HookInvocation {
  key: string;
  event: HookEvent;
}

export type HookStatus =
  { kind: "open" } | { kind: "passed"; change: HookVerdict["change"] } | { kind: "refused"; why: string };

export const hookKey = (point: HookPoint, occasion: string | number = ""): string => `${point}-${occasion}`;

const verdictsOf = projection(
  () => new Map<string, LoggedStep<"hook.ran">>(),
  (verdicts, step: LoggedStep) => {
    if (step.kind === "hook.ran" && !verdicts.has(step.key)) verdicts.set(step.key, step);
  },
);

export const hookVerdictFor = (steps: Steps, key: string): LoggedStep<"hook.ran"> | undefined =>
  verdictsOf(steps).get(key);

/** Undefined if no hook has run with this key. */
export function hookStatusOf(steps: Steps, key: string): HookStatus | undefined {
  const verdict = hookVerdictFor(steps, key);
  if (!verdict) return undefined;
  if (verdict.action === "deny") return { kind: "refused", why: describeVerdict(verdict.point, verdict) };
  const decision = verdict.action === "ask" ? approvalFor(steps, key)?.decision : undefined;
  if (verdict.action === "allow" || decision?.status === "approved") return { kind: "passed", change: verdict.change };
  return decision ? { kind: "refused", why: describeRefusal(decision) } : { kind: "open" };
}

/** The text with which hooks have replaced a field, if any. */
export function changedText(steps: Steps, key: string, field: keyof HookVerdict["change"]): string | undefined {
  const status = hookStatusOf(steps, key);
  const value = status?.kind === "passed" ? status.change[field] : undefined;
  return typeof value === "string" ? value : undefined;
}

export type HookDecision = { kind: "run-hooks"; invocation: HookInvocation } | { kind: "refused"; error: Failure };

/** What blocks a run at a hook point, if anything. `event` is called only if there are hooks to send it to. */
export function checkHooks(
  { steps, spec }: { steps: Steps; spec: Partial<Pick<AgentSpec, "hooks">> },
  { point, occasion, tool }: { point: HookPoint; occasion?: string | number; tool?: string },
  event: () => Record<string, unknown>,
): HookDecision | undefined {
  const key = hookKey(point, occasion);
  const status = hookStatusOf(steps, key);
  if (status?.kind === "refused")
    return { kind: "refused", error: { code: "denied", message: `The run was stopped: ${status.why}` } };
  const isOpen = status ? status.kind === "open" : hooksAt(spec, point, tool).length > 0;
  return isOpen ? { kind: "run-hooks", invocation: { key, event: { hook: point, tool, ...event() } } } : undefined;
}

/** Whether a call that has run is still to be shown to its `after_tool` hooks, or to the person that they asked for. */
export function awaitsAfterToolHooks(
  state: Parameters<typeof checkHooks>[0],
  { ref, name, started, result }: ToolCallState,
): boolean {
  return (
    started &&
    result !== undefined &&
    checkHooks(state, { point: "after_tool", occasion: ref, tool: name }, () => ({}))?.kind === "run-hooks"
  );
}
