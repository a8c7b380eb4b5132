import { HoldfastError, isHoldfastError } from "../../../contract/errors.ts";
import type { ModelStreamEvent } from "../../../models/adapter.ts";
import { sendRequest } from "../../../models/send.ts";
import type { CallOutcome } from "../../../models/types.ts";
import type { Shortfall } from "../../budget/holds.ts";
import { budgetFailure, exceededAlert } from "../../budget/notices.ts";
import { ASK_AGAIN_MS } from "../../budget/wait-queue.ts";
import type { Wait } from "../../tools/tool.ts";
import { loadMedia, surchargeOf } from "../history/attachments.ts";
import { compactionFor } from "../history/compaction/compact.ts";
import { prefixOf, wasCut } from "../history/entries.ts";
import { setupKey } from "../history/from-steps.ts";
import type { ModelTurn } from "../loop/actions.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { nextCallId, openRemoteCall } from "../steps/queries.ts";
import { appendInAttempt, appendStep, inAttempt } from "../steps/record.ts";
import { type RunState, stepsOf, stepsSince } from "../steps/steps.ts";
import { type RunReceipt, runWallet } from "../wallet.ts";
import { FIRST_DELAY_MS, failuresOf } from "./backoff.ts";
import { callModel, type EndStep, type OpenCall, receiptFor } from "./call.ts";
import { type ResolvedModel, withServerInfo } from "./connection.ts";
import { createDeltaBuffer } from "./deltas.ts";
import { turnRequest } from "./from-history.ts";
import { type SentCall, turnOrDiscard } from "./outcome.ts";
import { isThinkingModel, outputTokensOf } from "./output-limit.ts";
import { type ProviderWait, recordFirstOutput, resolveTarget, waitForProvider } from "./provider-wait.ts";
import type { CallDraft } from "./quote.ts";
import { NEW_REMOTE_CALL, WAIT_FOR_REPLY } from "./remote-calls.ts";

export const waitForHolds = (now: number): Wait => ({
  reason: "hold",
  message: "Other calls hold what is left of a cap. This one is sent when they have settled.",
  until: now + ASK_AGAIN_MS,
});

/** Takes one model turn of a conversation, or returns what it has to wait for. */
export async function takeTurn(runtime: Runtime, attempt: Attempt, turn: ModelTurn): Promise<Wait | undefined> {
  const { run, signal } = attempt;
  const { model, fallback } = turn;
  const remote = openRemoteCall(run.steps);
  if (remote) {
    if (!remote.reply) return WAIT_FOR_REPLY;
    const call = { turn, history: runtime.histories.of(run), start: remote.start };
    await runWallet(runtime, attempt).settle(finishTurn(runtime, attempt, call, remote.reply.outcome));
    return undefined;
  }

  const callId = nextCallId(run.record.id, run.steps);
  const target = await resolveTarget(runtime, run, model);
  const failures = failuresOf(run.steps, model);
  const onFallback = (model: string) => takeTurn(runtime, attempt, { ...turn, model, fallback: undefined });
  let wait: ProviderWait | undefined;
  try {
    wait =
      retryWaitOf(run, model, runtime.now()) ??
      (await waitForProvider(runtime, target, { run, failures, callId, signal }));
  } catch (error) {
    if (!isHoldfastError(error) || !fallback) throw error;
    return onFallback(fallback);
  }
  if (!wait) return callOrCompact(runtime, attempt, turn, await withServerInfo(runtime, target));

  // The model gets a second try, unless it asks for a longer wait or is known to be down.
  const isBrief = wait.reason === "retry" && failures.tries === 1 && wait.until - runtime.now() < FIRST_DELAY_MS;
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

/** The run's own retry delay after its last call to this model. */
function retryWaitOf({ steps }: RunState, model: string, now: number): ProviderWait | undefined {
  const last = stepsOf(stepsSince(steps, "model.ended"), "model.discarded").findLast((call) => call.model === model);
  if (last?.retryAt === undefined || last.retryAt <= now) return undefined;
  return { reason: "retry", message: last.message, until: last.retryAt };
}

async function callOrCompact(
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
    appendInAttempt(runtime, attempt, compaction);
    return undefined;
  }

  const media = await loadMedia(runtime.blobs, run.record.session, history);
  const omittedTools = turn.omittedTools.length > 0 ? turn.omittedTools : undefined;
  const source = { setup, history, media, withholdTools, omittedTools, temperature: task.temperature };
  const draft: CallDraft = {
    callId: nextCallId(run.record.id, run.steps),
    target,
    maxOutputTokens: outputTokensOf(setup, isThinkingModel(target, history), turn),
    surcharge: (called) => surchargeOf(history, media, called),
    request: (protocol, binding) => turnRequest(runtime.texts, { ...source, model: binding }, protocol),
    // After a truncated answer the schema is left out, so one request is no longer a prefix of the next. The same goes
    // for omitted tools.
    prefix: (binding) =>
      (setup.outputSchema && history.some(wasCut)) || omittedTools
        ? undefined
        : prefixOf(history, { model: binding, setup: setupKey(setup) }),
    mayLowerLimit: !cutShort.includes(model),
    omittedTools,
  };
  const answer = await callModel(runtime, attempt, draft, async (call) => {
    if (call.start.protocol !== "remote") return stream(runtime, attempt, { turn, history, ...call });
    runtime.signals.status.notify(NEW_REMOTE_CALL);
    return undefined;
  });

  switch (answer.kind) {
    case "granted":
    // The settings have changed, so the loop decides again.
    case "stale":
      return undefined;
    case "wait":
      return waitForHolds(runtime.now());
    case "refused": {
      const { account } = answer.shortfall;
      raiseExceeded(runtime, attempt, answer.shortfall);
      if (account.action === "fallback" && fallback)
        return takeTurn(runtime, attempt, { ...turn, model: fallback, fallback: undefined });
      const { code, message, details } = budgetFailure(answer.shortfall);
      if (account.action === "wait") return { reason: "budget", message, until: account.resetsAt };
      throw new HoldfastError(code, message, details);
    }
  }
}

export function raiseExceeded(runtime: Pick<Runtime, "db" | "raise">, attempt: Attempt, shortfall: Shortfall): void {
  inAttempt(runtime, attempt, () => runtime.raise(exceededAlert(shortfall, attempt.run.record.id)));
}

async function stream(runtime: Runtime, attempt: Attempt, call: SentCall & OpenCall): Promise<RunReceipt> {
  const { run, signal } = attempt;
  const { signals } = runtime;
  const { start, connection, body } = call;
  const storeDeltas = () => {
    for (const delta of deltas.take()) if (!signal.aborted) appendStep(runtime, run, delta);
  };
  const deltas = createDeltaBuffer({
    isRead: () => signals.step.isAwaited(run.record.id) || signals.urgent.isAwaited(run.record.id),
    onDue() {
      storeDeltas();
      signals.urgent.notify(run.record.id);
    },
  });

  attempt.reportedInput = null;
  let hasOutput = false;
  function onEvent(event: ModelStreamEvent) {
    if (event.type === "input") attempt.reportedInput = event.usage;
    else if (event.type === "restart") {
      storeDeltas();
      if (!signal.aborted) appendStep(runtime, run, { kind: "restart.delta", callId: start.callId });
    } else {
      if (!hasOutput) recordFirstOutput(runtime, start);
      hasOutput = true;
      deltas.add({ kind: `${event.type}.delta`, text: event.text });
    }
  }

  const { fetch, code } = runtime;
  const outcome = await sendRequest({ connection, body, signal, fetch, codeProviders: code.providers, onEvent });
  return finishTurn(runtime, attempt, call, outcome, storeDeltas);
}

/** `storeFirst` runs in the same transaction. */
function finishTurn(
  runtime: Runtime,
  attempt: Attempt,
  call: SentCall,
  outcome: CallOutcome,
  storeFirst = () => {},
): RunReceipt {
  const { run } = attempt;
  const { start, tools = [] } = call;
  attempt.signal.throwIfAborted();
  const named = outcome.kind === "failed" ? outcome.badTool : undefined;
  const badTool = tools.find(({ name }, position) => named === name || named === position)?.name;
  const storeEnd = (ended: EndStep) => {
    storeFirst();
    const step = appendStep(runtime, run, turnOrDiscard(ended, call, badTool));
    if (step.kind === "model.discarded" && step.tool)
      appendStep(runtime, run, {
        kind: "run.warning",
        message: `The tool ${step.tool} is left out of this run. ${step.message}`,
      });
  };
  return receiptFor(runtime, run, { start, outcome, earlier: failuresOf(run.steps, start.model), storeEnd });
}
