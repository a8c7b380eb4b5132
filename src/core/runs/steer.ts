import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { sha256 } from "../../storage/ids.ts";
import { voidApprovals } from "./approvals/decide.ts";
import { childId, notifyChildren } from "./children.ts";
import { keyMismatch } from "./idempotency.ts";
import { changedText, checkHooks, hookKey } from "./loop/hook-state.ts";
import { pendingMessages, receivedText } from "./loop/pending-messages.ts";
import { isConsultation } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { specIfValid } from "./setup.ts";
import { appendStep, wake } from "./steps/record.ts";
import { lastOf, type RunResult, type RunState, stepsOf } from "./steps/steps.ts";

/** A hook that asks at these points decides whether the model may run at all, so no message can void its question. */
const MODEL_HOOK_POINTS = ["run_start", "before_model", "after_model"] as const;

/**
 * Stores a message for the run's next step, and voids the approvals that would keep the model from receiving it.
 * Nothing is awaited, so the run cannot end in between.
 */
export function steerRun(runtime: Runtime, run: RunState, text: string, key?: string): void {
  const { record, request, steps } = run;
  const keyHash = key && sha256(key);
  const earlier = keyHash && stepsOf(steps, "steered").find((step) => step.keyHash === keyHash);
  if (earlier && earlier.text !== text) throw keyMismatch();
  if (earlier) return;
  if (request.task.kind !== "conversation" || isConsultation(request.task))
    throw new HoldfastError(
      "invalid_request",
      "This run is not a conversation with an agent, so it accepts no messages.",
    );
  if (record.endedAt !== null) {
    const remedy = `Send it as the input of a new run${record.session === null ? "" : " in the same session"}.`;
    throw new HoldfastError(
      "conflict",
      `The run has ended (${record.status}), so the message was not accepted. ${remedy}`,
    );
  }
  const texts = [...stepsOf(steps, "steered").map((step) => step.text), text];
  if (texts.length > LIMITS.runMessages || jsonBytes(texts) > LIMITS.runMessageBytes) {
    const limit = `${LIMITS.runMessages} messages, of ${LIMITS.runMessageBytes / MIB} MiB in all`;
    throw new HoldfastError("too_large", `A run takes at most ${limit}. Send this one as a new run.`);
  }
  runtime.db.transaction(() => {
    appendStep(runtime, run, { kind: "steered", text, keyHash });
    voidApprovals(runtime, run, (key) => !MODEL_HOOK_POINTS.some((point) => key.startsWith(hookKey(point))));
    notifyChildren(runtime, run, "supersede");
    wake(runtime, record.id);
  });
}

/** Call it in the transaction that ends a run. Messages that the model never received become the session's next run. */
export function forwardMessages(runtime: Runtime, run: RunState, { status }: RunResult): void {
  const pending = pendingMessages(run.steps);
  const { task, session, ancestors, scope, delegationsLeft, pin } = run.request;
  if (pending.length === 0 || task.kind !== "conversation") return;
  const warn = (remedy: string) => {
    const message = `The run ended before it received ${pending.length} of the messages in its \`steering\`. ${remedy}`;
    appendStep(runtime, run, { kind: "run.warning", message });
  };
  if (session === null || ancestors.length > 0 || status === "cancelled") {
    warn("Send them again in a new run.");
    return;
  }

  const { agent, agents } = runtime;
  const id = childId(agent, run.record.id, "unheard");
  const input = pending.map(({ text }) => text).join("\n\n");
  const { model, tools, instructions, write_captures } = task;
  const next = { kind: "conversation", input, model, tools, instructions, write_captures } as const;
  const request = { task: next, trigger: "api", session, ancestors, scope, delegationsLeft, pin };
  agents.send({ kind: "spawn", id, order: request }, agent);
  warn(`They are the input of run ${id}.`);
}

/**
 * A conversation's input and then its steering messages, as its `run_start` hooks let them through. Search, the journal
 * and dreams show these to a model later, so they must not contain what a hook has refused or removed.
 */
export function userMessagesOf(runtime: Pick<Runtime, "files">, { request: { task }, steps }: RunState): string[] {
  if (task.kind !== "conversation") return [];
  const spec = specIfValid(runtime) ?? {};
  // A hook that was added after the model had been called does not apply.
  if (!lastOf(steps, "model.started") && checkHooks({ steps, spec }, { point: "run_start" }, () => ({}))) return [];
  const steering = stepsOf(steps, "steering.heard").map((step) => receivedText(steps, step));
  return [changedText(steps, hookKey("run_start"), "input") ?? task.input, ...steering];
}
