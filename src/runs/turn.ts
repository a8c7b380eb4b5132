import type { Shortfall } from "../budget/holds.ts";
import { ASK_AGAIN_MS } from "../budget/line.ts";
import { budgetFailure, exceededAlert } from "../budget/notices.ts";
import { HoldfastError } from "../contract/errors.ts";
import { sendRequest } from "../models/send.ts";
import type { CallOutcome } from "../models/types.ts";
import { type ModelTurn, outputLimitOf } from "./actions.ts";
import { loadMedia, surchargeOf } from "./attachments.ts";
import type { Attempt } from "./attempt.ts";
import { type Draft, type Opening, openCall, settleCall, stepFor } from "./call.ts";
import { compactionFor } from "./compaction/check.ts";
import { DeltaBuffer } from "./deltas.ts";
import { prefixOf, wasCut } from "./entries.ts";
import { setupKey } from "./history.ts";
import { turnOrDiscard } from "./outcome.ts";
import { nextCallId } from "./queries.ts";
import { commit, record } from "./record.ts";
import { NEW_REMOTE_CALL, openRemoteCall, WAIT_FOR_PLAYER } from "./remote-state.ts";
import { turnRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { type Logged, type RunState, stepsOf, stepsSince, type Wait } from "./steps.ts";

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
    settleCall(runtime, run, start, turnOrDiscard(step, { turn, history, lowered: start.lowered }));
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
      raiseExceeded(runtime, attempt, opening.shortfall);
      if (account.action === "fallback" && fallback)
        return takeTurn(runtime, attempt, { ...turn, model: fallback, fallback: undefined });
      const { code, message, details } = budgetFailure(opening.shortfall);
      if (account.action === "wait") return { reason: "budget", message, until: account.resetsAt };
      throw new HoldfastError(code, message, details);
    }
  }
}

export function raiseExceeded(runtime: Runtime, attempt: Attempt, shortfall: Shortfall): void {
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
  const deltas = new DeltaBuffer(() => {
    storeDeltas();
    runtime.signals.urgent.notify(run.head.id);
  });

  attempt.reportedInput = null;
  const outcome = await sendRequest({
    connection,
    body,
    signal,
    fetch: runtime.fetch,
    codeProviders: runtime.code.providers,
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
