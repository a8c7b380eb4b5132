import type { Shortfall } from "../budget/holds.ts";
import { ASK_AGAIN_MS } from "../budget/line.ts";
import { budgetFailure, exceededAlert } from "../budget/notices.ts";
import { HoldfastError } from "../contract/errors.ts";
import { sendRequest } from "../models/send.ts";
import { findFencedCaptures } from "../vault/capture.ts";
import type { ModelTurn } from "./actions.ts";
import type { Attempt } from "./attempt.ts";
import { type Draft, type EndStep, type Opening, openCall, settleCall, stepFor } from "./call.ts";
import { DeltaBuffer } from "./deltas.ts";
import { entriesOf, setupKey } from "./history.ts";
import { nextCallId, textOf } from "./queries.ts";
import { commit, record } from "./record.ts";
import { prefixOf } from "./repair.ts";
import { turnRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { stepsOf, stepsSince, type Task, type Wait } from "./steps.ts";

export const waitForHolds = (now: number): Wait => ({
  reason: "hold",
  message: "Other calls hold what is left of a cap. This one goes when they have settled.",
  until: now + ASK_AGAIN_MS,
});

/** Takes one model turn of a conversation, or says what it has to wait for. */
export async function takeTurn(runtime: Runtime, attempt: Attempt, turn: ModelTurn): Promise<Wait | undefined> {
  const { run } = attempt;
  const { task, setup, model, fallback, cutShort, withholdTools } = turn;
  const history = [...runtime.histories.before(run), ...entriesOf(run.order, run.steps)];
  const draft: Draft = {
    callId: nextCallId(run.head.id, run.steps),
    model,
    maxOutputTokens: setup.maxOutputTokens,
    request: (protocol, binding) =>
      turnRequest(
        runtime.texts,
        { setup, history, model: binding, withholdTools, temperature: task.temperature },
        protocol,
      ),
    prefix: (binding) => prefixOf(history, { model: binding, setup: setupKey(setup) }),
    mayLowerLimit: !cutShort.includes(model),
  };

  const opening = await openCall(runtime, attempt, draft);
  switch (opening.kind) {
    case "open":
      await stream(runtime, attempt, opening);
      return undefined;
    case "again":
      return undefined;
    case "wait":
      return waitForHolds(runtime.now());
    case "refused": {
      const { account } = opening.shortfall;
      alertOf(runtime, attempt, opening.shortfall);
      if (account.action === "fallback" && fallback)
        return takeTurn(runtime, attempt, { ...turn, model: fallback, fallback: undefined });
      const { code, message, details } = budgetFailure(opening.shortfall);
      if (account.action === "wait") return { reason: "budget", message, until: account.resetsAt };
      throw new HoldfastError(code, message, details);
    }
  }
}

export function alertOf(runtime: Runtime, attempt: Attempt, shortfall: Shortfall): void {
  commit(runtime, attempt, () => runtime.raise(exceededAlert(shortfall, attempt.run.head.id)));
}

async function stream(
  runtime: Runtime,
  attempt: Attempt,
  { start, connection, body }: Opening & { kind: "open" },
): Promise<void> {
  const { run, signal } = attempt;
  const storeDeltas = () => {
    for (const delta of deltas.take()) if (!signal.aborted) record(runtime, run, delta);
  };
  const deltas = new DeltaBuffer(storeDeltas);

  attempt.reportedInput = null;
  const outcome = await sendRequest({
    connection,
    body,
    signal,
    fetch: runtime.fetch,
    onEvent(event) {
      if (event.type === "input") attempt.reportedInput = event.usage;
      else deltas.add({ kind: `${event.type}.delta`, text: event.text });
    },
  });

  const failures = stepsOf(stepsSince(run.steps, "model.ended"), "model.discarded").filter(
    ({ model, reason }) => model === start.model && reason === "transient",
  );
  const step = stepFor(runtime, start, outcome, failures.length + 1);
  commit(runtime, attempt, () => {
    storeDeltas();
    settleCall(runtime, run, start, step.kind === "model.ended" ? asTurn(step, start.lowered, run.order.task) : step);
  });
}

function asTurn(step: EndStep & { kind: "model.ended" }, lowered: boolean | undefined, task: Task): EndStep {
  const { parts, stop, ...end } = step;
  const text = textOf(parts);
  if (lowered && stop === "truncated") {
    return {
      ...end,
      kind: "model.discarded",
      reason: "cut_by_cap",
      message: "The answer was cut short, since a cap left room for no more.",
      text,
    };
  }
  const mayCapture = task.kind === "conversation" && task.role === undefined;
  const fenced = mayCapture && text.includes("atomic_capture") ? findFencedCaptures(text) : [];
  return fenced.length > 0 ? { ...step, fenced } : step;
}
