import { calledModel } from "../../../models/route.ts";
import { countTokens, encodeRequest } from "../../../models/send.ts";
import type { CallOutcome, Connection, JsonObject, ToolDefinition } from "../../../models/types.ts";
import { boundCounted, type Charge, chargeFor, estimatedCharge, MIN_OUTPUT_TOKENS } from "../../budget/bounds.ts";
import type { HoldAsk, Payer, Shortfall } from "../../budget/holds.ts";
import { chargeColumns } from "../../ledger/entries.ts";
import { specOf } from "../pins.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { payersOf } from "../steps/queries.ts";
import { appendStep, recordIntent } from "../steps/record.ts";
import type { CallEnd, CallStart, ChainPlace, LoggedStep, RunState, Step } from "../steps/steps.ts";
import { type Failures, retryTime } from "./backoff.ts";
import { noteOutcome, retryContext } from "./provider-wait.ts";
import { type Draft, type Quote, quoteCall, worstCaseOf } from "./quote.ts";

// A run's only way to a model. `openCall` holds the worst case, and gives the request to send; `settleCall` charges
// what came of it. A conversation sends the request itself, and a batch has a `Helper` object send it.

export type Opening =
  | {
      kind: "open";
      start: LoggedStep<"model.started">;
      connection: Connection;
      body: JsonObject;
      tools: ToolDefinition[];
    }
  | { kind: "wait" }
  | { kind: "refused"; shortfall: Shortfall }
  /** The settings have changed, so the call must be thought over. */
  | { kind: "again" };

export function askOf(
  quote: Quote,
  who: {
    payers: readonly [Payer, ...Payer[]];
    chain?: ChainPlace;
    serial: number;
    critical?: boolean;
    fallbackModel?: string;
  },
): HoldAsk {
  const { chain } = who;
  return {
    id: quote.draft.callId,
    serial: who.serial,
    payers: [...who.payers, ...(chain?.maker ? [chain.maker] : [])],
    chain: chain && { id: chain.id, capUsd: chain.limits.per_chain_usd },
    critical: who.critical ?? false,
    fallback: quote.model === who.fallbackModel,
    ...worstCaseOf(quote),
  };
}

export async function openCall(runtime: Runtime, attempt: Attempt, draft: Draft): Promise<Opening> {
  const { run, signal } = attempt;
  let quote = quoteCall(draft, specOf(runtime, run.request));
  const hold = (minOutputTokens?: number) => {
    signal.throwIfAborted();
    const who = {
      payers: payersOf(run, runtime.agent),
      chain: run.request.chain,
      critical: run.request.critical,
      fallbackModel: runtime.files.spec.fallback_model,
    };
    const ask = askOf(quote, { ...who, serial: attempt.nextSerial() });
    return runtime.fleet.hold({ run: run.head.id, asks: [ask], minOutputTokens }, quote.settingsRevision, {
      settle: !draft.isReserved,
    });
  };

  let answer = await hold();
  if (answer.kind === "refused") {
    // Little is left of a cap, so it is worth a round trip to learn the input's real size.
    const counted = await countTokens({ ...quote, signal, fetch: runtime.fetch });
    if (counted !== null) quote = { ...quote, inputTokens: boundCounted(counted) };
    if (counted !== null || draft.mayLowerLimit)
      answer = await hold(draft.mayLowerLimit ? MIN_OUTPUT_TOKENS : undefined);
  }
  if (answer.kind === "stale") return { kind: "again" };
  if (answer.kind === "closed") throw new Error(`The hold ${draft.callId} was closed before its call was made.`);
  if (answer.kind !== "granted") return answer;

  const { model, connection, price, request, requestBytes, inputTokens, outageTimeoutS } = quote;
  const { outputTokens, nanos: heldNanos, day } = answer;
  const lowered = outputTokens < request.maxOutputTokens || undefined;
  const body = lowered ? encodeRequest(connection.protocol, { ...request, maxOutputTokens: outputTokens }) : quote.body;
  const { callId, slot, omittedTools } = draft;
  const start: CallStart = {
    callId,
    model,
    slot,
    protocol: connection.protocol,
    tuning: request.tuning,
    requestBytes,
    price,
    inputTokens,
    outputTokens,
    heldNanos,
    day,
    lowered,
    withholdTools: request.withholdTools,
    omittedTools,
    outageTimeoutS,
  };
  // From here on the call counts as sent: the runtime lets nothing out until this is on disk.
  return {
    kind: "open",
    connection,
    body,
    tools: request.tools,
    start: recordIntent(runtime, attempt, { kind: "model.started", ...start }),
  };
}

export type EndStep = Extract<Step, CallEnd>;

const endOf = ({ callId, model, slot }: CallStart, charge: Charge): CallEnd => ({ callId, model, slot, charge });

/** The step that records a call's outcome, which the provider's circuit breaker also learns. Call it outside a transaction. */
export function stepFor(
  runtime: Runtime,
  run: RunState,
  { start, outcome, earlier }: { start: LoggedStep<"model.started">; outcome: CallOutcome; earlier: Failures },
): EndStep {
  noteOutcome(runtime, start, outcome, earlier);
  const end = endOf(start, chargeFor(start, outcome));
  if (outcome.kind === "answered") return { kind: "model.ended", ...end, parts: outcome.parts, stop: outcome.stop };
  const retryAt = retryTime(outcome, earlier, retryContext(runtime, run, start.outageTimeoutS));
  return { kind: "model.discarded", ...end, reason: outcome.fault, message: outcome.message, retryAt };
}

/** Records a call's end, closes its hold and books it. Call it in a transaction. */
export function settleCall(runtime: Runtime, run: RunState, start: LoggedStep<"model.started">, step: EndStep): void {
  appendStep(runtime, run, step);
  runtime.fleet.tell({ kind: "close", closes: [{ id: start.callId, nanos: step.charge.nanos }] });
  const call = {
    id: start.callId,
    run_id: run.head.id,
    agent: runtime.agent,
    paid_by: [
      ...new Set([...payersOf(run, runtime.agent), run.request.chain?.maker].flatMap((payer) => payer?.agent ?? [])),
    ],
    trigger: run.request.trigger,
    model: calledModel(start),
    day: start.day,
    ...chargeColumns(step.charge),
    created_at: start.at,
  };
  runtime.ledger.add({ call });
}

/** Settles a call whose outcome will never be heard. The provider may bill all of it, so all of it is charged. */
export function abandonCall(
  runtime: Runtime,
  run: RunState,
  start: LoggedStep<"model.started">,
  reason: "interrupted" | "stopped",
): void {
  const reportedInput = start.slot === undefined ? (runtime.attempts.get(run.head.id)?.reportedInput ?? null) : null;
  const message = reason === "stopped" ? "The run was stopped during this call." : "The call was interrupted.";
  settleCall(runtime, run, start, {
    kind: "model.discarded",
    ...endOf(start, estimatedCharge(start, reportedInput)),
    reason,
    message,
  });
}
