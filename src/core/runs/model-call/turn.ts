import { HoldfastError, isHoldfastError } from "../../../contract/errors.ts";
import type { Progress } from "../../../models/adapter.ts";
import { sendRequest } from "../../../models/send.ts";
import type { CallOutcome, ToolDefinition } from "../../../models/types.ts";
import type { Shortfall } from "../../budget/holds.ts";
import { budgetFailure, exceededAlert } from "../../budget/notices.ts";
import { ASK_AGAIN_MS } from "../../budget/wait-queue.ts";
import { loadMedia, surchargeOf } from "../history/attachments.ts";
import { compactionFor } from "../history/compaction/check.ts";
import { type Entry, prefixOf, wasCut } from "../history/entries.ts";
import { setupKey } from "../history/history.ts";
import type { ModelTurn } from "../loop/actions.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { nextCallId } from "../steps/queries.ts";
import { appendStep, transact } from "../steps/record.ts";
import { type LoggedStep, type RunState, stepsOf, stepsSince, type Wait } from "../steps/steps.ts";
import { FIRST_PAUSE_MS, failuresOf } from "./backoff.ts";
import { type Opening, openCall, settleCall, stepFor } from "./call.ts";
import { type ResolvedModel, withServerInfo } from "./connection.ts";
import { DeltaBuffer } from "./deltas.ts";
import { turnOrDiscard } from "./outcome.ts";
import { outputTokensOf, thinks } from "./output-limit.ts";
import { noteFirstOutput, type ProviderWait, resolveTarget, waitForProvider } from "./provider-wait.ts";
import { NEW_REMOTE_CALL, openRemoteCall, WAIT_FOR_PLAYER } from "./remote-state.ts";
import { turnRequest } from "./request.ts";

export const waitForHolds = (now: number): Wait => ({
  reason: "hold",
  message: "Other calls hold what is left of a cap. This one goes when they have settled.",
  until: now + ASK_AGAIN_MS,
});

/** Takes one model turn of a conversation, or says what it has to wait for. */
export async function takeTurn(runtime: Runtime, attempt: Attempt, turn: ModelTurn): Promise<Wait | undefined> {
  const { run, signal } = attempt;
  const { model, fallback } = turn;
  const remote = openRemoteCall(run.steps);
  if (remote) {
    if (!remote.reply) return WAIT_FOR_PLAYER;
    settle(runtime, attempt, { turn, history: runtime.histories.of(run), start: remote.start }, remote.reply.outcome);
    return undefined;
  }

  const callId = nextCallId(run.head.id, run.steps);
  const target = await resolveTarget(runtime, run, model);
  const failures = failuresOf(run.steps, model);
  const onFallback = (model: string) => takeTurn(runtime, attempt, { ...turn, model, fallback: undefined });
  let wait: ProviderWait | undefined;
  try {
    wait =
      pauseOf(run, model, runtime.now()) ?? (await waitForProvider(runtime, target, { run, failures, callId, signal }));
  } catch (error) {
    if (!isHoldfastError(error) || !fallback) throw error;
    return onFallback(fallback);
  }
  if (!wait) return callModel(runtime, attempt, turn, await withServerInfo(runtime, target));

  // The model gets a second try, unless it asks for a longer wait or is known to be down.
  const isBrief = wait.reason === "retry" && failures.tries === 1 && wait.until - runtime.now() < FIRST_PAUSE_MS;
  if (!fallback || isBrief) return wait;
  try {
    const other = await onFallback(fallback);
    return other && (other.until !== null && other.until < wait.until ? other : wait);
  } catch (error) {
    // A fallback that has no key, or that a cap stops, must not fail a run whose own model may come back.
    if (isHoldfastError(error)) return wait;
    throw error;
  }
}

/** The run's own pause after its last call to this model. */
function pauseOf({ steps }: RunState, model: string, now: number): ProviderWait | undefined {
  const last = stepsOf(stepsSince(steps, "model.ended"), "model.discarded").findLast((call) => call.model === model);
  if (last?.retryAt === undefined || last.retryAt <= now) return undefined;
  return { reason: "retry", message: last.message, until: last.retryAt };
}

async function callModel(
  runtime: Runtime,
  attempt: Attempt,
  turn: ModelTurn,
  target: ResolvedModel,
): Promise<Wait | undefined> {
  const { run } = attempt;
  const { task, setup, model, fallback, cutShort, withholdTools } = turn;
  const history = runtime.histories.of(run);
  const compaction = compactionFor(runtime, run, { turn, target, history });
  if (compaction) {
    transact(runtime, attempt, () => appendStep(runtime, run, compaction));
    return undefined;
  }

  const media = await loadMedia(runtime.blobs, run.head.session, history);
  const omittedTools = turn.omittedTools.length > 0 ? turn.omittedTools : undefined;
  const source = { setup, history, media, withholdTools, omittedTools, temperature: task.temperature };
  const opening = await openCall(runtime, attempt, {
    callId: nextCallId(run.head.id, run.steps),
    target,
    maxOutputTokens: outputTokensOf(setup, thinks(target, history), turn),
    surcharge: (called) => surchargeOf(history, media, called),
    request: (protocol, binding) => turnRequest(runtime.texts, { ...source, model: binding }, protocol),
    // After a cut the schema is left out, so one request no longer begins the next. Nor does it with fewer tools.
    prefix: (binding) =>
      (setup.outputSchema && history.some(wasCut)) || omittedTools
        ? undefined
        : prefixOf(history, { model: binding, setup: setupKey(setup) }),
    mayLowerLimit: !cutShort.includes(model),
    omittedTools,
  });

  switch (opening.kind) {
    case "open":
      if (opening.start.protocol === "remote") runtime.signals.status.notify(NEW_REMOTE_CALL);
      else await stream(runtime, attempt, { turn, history, ...opening });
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
  transact(runtime, attempt, () => runtime.raise(exceededAlert(shortfall, attempt.run.head.id)));
}

interface SentCall {
  turn: ModelTurn;
  history: Entry[];
  start: LoggedStep<"model.started">;
  tools?: ToolDefinition[];
}

async function stream(runtime: Runtime, attempt: Attempt, call: SentCall & Opening & { kind: "open" }): Promise<void> {
  const { run, signal } = attempt;
  const { signals } = runtime;
  const { start, connection, body } = call;
  const storeDeltas = () => {
    for (const delta of deltas.take()) if (!signal.aborted) appendStep(runtime, run, delta);
  };
  const deltas = new DeltaBuffer({
    isRead: () => signals.step.isAwaited(run.head.id) || signals.urgent.isAwaited(run.head.id),
    onDue() {
      storeDeltas();
      signals.urgent.notify(run.head.id);
    },
  });

  attempt.reportedInput = null;
  let hasOutput = false;
  function onEvent(event: Progress) {
    if (event.type === "input") attempt.reportedInput = event.usage;
    else if (event.type === "restart") {
      storeDeltas();
      if (!signal.aborted) appendStep(runtime, run, { kind: "restart.delta", callId: start.callId });
    } else {
      if (!hasOutput) noteFirstOutput(runtime, start);
      hasOutput = true;
      deltas.add({ kind: `${event.type}.delta`, text: event.text });
    }
  }

  const { fetch, code } = runtime;
  const outcome = await sendRequest({ connection, body, signal, fetch, codeProviders: code.providers, onEvent });
  settle(runtime, attempt, call, outcome, storeDeltas);
}

/** `storeFirst` goes in the same transaction. */
function settle(runtime: Runtime, attempt: Attempt, call: SentCall, outcome: CallOutcome, storeFirst = () => {}): void {
  const { run } = attempt;
  const { start, tools = [] } = call;
  attempt.signal.throwIfAborted();
  const named = outcome.kind === "failed" ? outcome.badTool : undefined;
  const badTool = tools.find(({ name }, position) => named === name || named === position)?.name;
  const ended = stepFor(runtime, run, { start, outcome, earlier: failuresOf(run.steps, start.model) });
  const step = turnOrDiscard(ended, { ...call, badTool });
  transact(runtime, attempt, () => {
    storeFirst();
    settleCall(runtime, run, start, step);
    if (step.kind !== "model.discarded" || !step.tool) return;
    appendStep(runtime, run, {
      kind: "run.warning",
      message: `The tool ${step.tool} is left out of this run. ${step.message}`,
    });
  });
}
