import type { Shortfall } from "../budget/holds.ts";
import { ASK_AGAIN_MS } from "../budget/line.ts";
import { budgetFailure, exceededAlert } from "../budget/notices.ts";
import { HoldfastError } from "../contract/errors.ts";
import { bindingOf } from "../models/route.ts";
import { sendRequest } from "../models/send.ts";
import type { CallOutcome } from "../models/types.ts";
import { findFencedCaptures } from "../vault/capture.ts";
import type { ModelTurn } from "./actions.ts";
import { loadMedia, surchargeOf } from "./attachments.ts";
import type { Attempt } from "./attempt.ts";
import { type Draft, type EndStep, type Opening, openCall, settleCall, stepFor } from "./call.ts";
import { stepToFit } from "./compaction/fit.ts";
import { tokensIn } from "./compaction/size.ts";
import { resolveModel } from "./connection.ts";
import { DeltaBuffer } from "./deltas.ts";
import { setupKey } from "./history.ts";
import { nextCallId, textOf } from "./queries.ts";
import { commit, record } from "./record.ts";
import { turnProblem } from "./recovery.ts";
import { NEW_REMOTE_CALL, openRemoteCall, WAIT_FOR_PLAYER } from "./remote-state.ts";
import { attachmentsOf, type Entry, isRequest, prefixOf } from "./repair.ts";
import { turnRequest, wasCut } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { type DiscardReason, type Logged, type RunState, type Step, stepsOf, stepsSince, type Wait } from "./steps.ts";

export const waitForHolds = (now: number): Wait => ({
  reason: "hold",
  message: "Other calls hold what is left of a cap. This one goes when they have settled.",
  until: now + ASK_AGAIN_MS,
});

/** Takes one model turn of a conversation, or says what it has to wait for. */
export async function takeTurn(runtime: Runtime, attempt: Attempt, turn: ModelTurn): Promise<Wait | undefined> {
  const { run } = attempt;
  const { task, setup, model, fallback, cutShort, withholdTools } = turn;
  const history = runtime.histories.of(run);
  const settle = (start: Logged<"model.started">, outcome: CallOutcome) => {
    const step = stepFor(runtime, start, outcome, triesOf(run, start));
    settleCall(runtime, run, start, judged(step, { turn, history, lowered: start.lowered }));
  };

  const remote = openRemoteCall(run.steps);
  if (remote) {
    const { start, reply } = remote;
    if (!reply) return WAIT_FOR_PLAYER;
    commit(runtime, attempt, () => settle(start, reply.outcome));
    return undefined;
  }

  const compaction = await compactionFor(runtime, run, turn, history);
  if (compaction) {
    commit(runtime, attempt, () => record(runtime, run, compaction));
    return undefined;
  }

  const media = await loadMedia(runtime.blobs, run.head.session, history);
  const draft: Draft = {
    callId: nextCallId(run.head.id, run.steps),
    model,
    maxOutputTokens: outputLimitOf(turn),
    surcharge: (called) => surchargeOf(history, media, called),
    request: (protocol, binding) =>
      turnRequest(
        runtime.texts,
        { setup, history, media, model: binding, withholdTools, temperature: task.temperature },
        protocol,
      ),
    // The schema is left out after a cut, so one request no longer begins the next.
    prefix: (binding) =>
      setup.outputSchema && history.some(wasCut)
        ? undefined
        : prefixOf(history, { model: binding, setup: setupKey(setup) }),
    mayLowerLimit: !cutShort.includes(model),
  };

  const opening = await openCall(runtime, attempt, draft);
  switch (opening.kind) {
    case "open":
      if (opening.start.protocol === "remote") runtime.signals.status.notify(NEW_REMOTE_CALL);
      else await stream(runtime, attempt, opening, (outcome) => settle(opening.start, outcome));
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

const outputLimitOf = ({ setup, isRaised }: ModelTurn): number =>
  (isRaised && setup.outputCeiling) || setup.maxOutputTokens;

async function compactionFor(
  runtime: Runtime,
  { steps }: RunState,
  turn: ModelTurn,
  history: Entry[],
): Promise<Step | undefined> {
  const { task, setup, model, refused } = turn;
  const { price, tuning } = await resolveModel(runtime, model);
  const { spec } = runtime.vault;
  // The agent's own figure is for its own model. It can only narrow the window of another.
  const stated = [spec.context_window, model === spec.model && spec.context_window ? undefined : price.contextWindow];
  const [window] = stated.filter((tokens) => tokens !== undefined).sort((a, b) => a - b);
  const prompt = [...setup.prompt, setup.tools].reduce((sum, id) => sum + tokensIn(runtime.texts.get(id)), 0);
  const space = { model, binding: bindingOf({ model, tuning }), window, prompt, maxOutputTokens: outputLimitOf(turn) };
  const step = stepToFit(history, { steps, space, refusal: refused?.refusal, maySummarise: task.role === undefined });
  if (refused && !step) throw new HoldfastError(refused.error.code, refused.error.message);
  return step;
}

export function alertOf(runtime: Runtime, attempt: Attempt, shortfall: Shortfall): void {
  commit(runtime, attempt, () => runtime.raise(exceededAlert(shortfall, attempt.run.head.id)));
}

async function stream(
  runtime: Runtime,
  attempt: Attempt,
  { connection, body }: Opening & { kind: "open" },
  settle: (outcome: CallOutcome) => void,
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

  commit(runtime, attempt, () => {
    storeDeltas();
    settle(outcome);
  });
}

/** This call, and those to its model that have just failed in passing. */
function triesOf({ steps }: RunState, start: Logged<"model.started">): number {
  const discarded = stepsOf(stepsSince(steps, "model.ended"), "model.discarded");
  return discarded.filter(({ model, reason }) => model === start.model && reason === "transient").length + 1;
}

/** Decides whether a call's outcome joins the history as a turn, or is discarded for a remedy. */
function judged(
  step: EndStep,
  { turn, history, lowered }: { turn: ModelTurn; history: Entry[]; lowered?: boolean },
): EndStep {
  if (step.kind === "model.discarded") {
    // Not every model takes media, and one that does not must still be able to go on with the session.
    const mayBeMedia =
      step.reason === "rejected" && attachmentsOf(history.filter((entry) => !isRequest(entry))).length > 0;
    return mayBeMedia ? { ...step, reason: "media" } : step;
  }

  const { parts, stop, ...end } = step;
  const text = textOf(parts);
  const discard = (reason: DiscardReason, message = turnProblem(step)?.message ?? ""): EndStep => ({
    ...end,
    kind: "model.discarded",
    reason,
    message,
    text,
  });
  if (stop === "refusal") return discard("declined");
  if (stop === "context_overflow") return discard("context_overflow");
  if (stop === "truncated" && lowered)
    return discard("cut_by_cap", "The answer was cut short, since a cap left room for no more.");
  if (stop === "truncated" && turn.setup.outputCeiling && !turn.isRaised)
    return discard(
      "truncated",
      `The answer was cut off, so it is asked for again with a limit of ${turn.setup.outputCeiling} tokens.`,
    );

  const fenced = turn.task.role === undefined && text.includes("atomic_capture") ? findFencedCaptures(text) : [];
  return fenced.length > 0 ? { ...step, fenced } : step;
}
