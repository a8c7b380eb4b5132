import {
  boundCounted,
  boundInput,
  type Charge,
  estimatedCharge,
  exactCharge,
  type MediaSurcharge,
  MIN_OUTPUT_TOKENS,
  NO_CHARGE,
  type Prefix,
} from "../budget/bounds.ts";
import type { HoldAsk, Payer, Shortfall } from "../budget/holds.ts";
import { worstCase } from "../budget/prices.ts";
import { bytesOf } from "../models/clients.ts";
import { splitModel } from "../models/names.ts";
import { bindingOf, calledModel } from "../models/route.ts";
import { countTokens, encodeRequest, readying } from "../models/send.ts";
import type { CallOutcome, Connection, JsonObject, ModelRequest } from "../models/types.ts";
import type { AgentSpec } from "../spec/agent-spec.ts";
import type { Attempt } from "./attempt.ts";
import { type ResolvedModel, resolveModel } from "./connection.ts";
import { specOf } from "./pins.ts";
import { payersOf } from "./queries.ts";
import { commitIntent, record } from "./record.ts";
import { pauseAfter } from "./recovery.ts";
import type { Runtime } from "./runtime.ts";
import type { CallEnd, CallStart, ChainPlace, Logged, RunState, Step } from "./steps.ts";

// The only way to a model. `openCall` prices the worst case, holds it, and gives the request to send; `settleCall`
// charges what came of it. A conversation sends the request itself, and a batch has a `Helper` object send it.

/** OpenAI refuses a lower limit. */
const LOWEST_OUTPUT_LIMIT = 16;

/** A call that a run would like to make. */
export interface Draft {
  callId: string;
  model: string;
  maxOutputTokens: number;
  /** `binding` names the model as history knows it; see `bindingOf`. */
  request(protocol: Connection["protocol"], binding: string): Omit<ModelRequest, "model" | "maxOutputTokens">;
  prefix?(binding: string): Prefix | undefined;
  /** Takes the model that is really called. */
  surcharge?(model: string): MediaSurcharge | undefined;
  mayLowerLimit?: boolean;
  slot?: number;
  /** Its batch holds the money already, so it does not depend on earlier calls being settled. */
  isReserved?: boolean;
}

export interface Quote extends ResolvedModel {
  draft: Draft;
  request: ModelRequest;
  body: JsonObject;
  requestBytes: number;
  inputTokens: number;
}

export type Opening =
  | { kind: "open"; start: Logged<"model.started">; connection: Connection; body: JsonObject }
  | { kind: "wait" }
  | { kind: "refused"; shortfall: Shortfall }
  /** The settings have changed, so the call must be thought over. */
  | { kind: "again" };

export async function quoteCall(runtime: Runtime, draft: Draft, spec?: AgentSpec): Promise<Quote> {
  const resolved = await resolveModel(runtime, draft.model, spec);
  const { protocol } = resolved.connection;
  const maxOutputTokens =
    protocol === "openai-responses" ? Math.max(LOWEST_OUTPUT_LIMIT, draft.maxOutputTokens) : draft.maxOutputTokens;
  const target = { model: draft.model, tuning: resolved.tuning };
  const binding = bindingOf(target);
  const request = {
    ...draft.request(protocol, binding),
    ...target,
    model: splitModel(calledModel(target)).name,
    maxOutputTokens,
  };
  const body = encodeRequest(protocol, request);
  const requestBytes = bytesOf(body).length;
  // A provider explains a schema to the model as it does tools.
  const hasTools = request.tools.length > 0 || request.outputSchema !== undefined;
  const surcharge = draft.surcharge?.(request.model);
  const bound = boundInput({ bytes: requestBytes, hasTools, prefix: draft.prefix?.(binding), surcharge });
  // The allowance for a long PDF can pass the window, and a provider refuses more than that for nothing.
  const window = Math.max(resolved.price.contextWindow ?? Infinity, runtime.vault.spec.context_window ?? 0);
  const inputTokens = surcharge ? Math.min(bound, window) : bound;
  return {
    ...resolved,
    connection: readying(resolved.connection, request),
    draft,
    request,
    body,
    requestBytes,
    inputTokens,
  };
}

export function askOf(
  { draft, price, request, inputTokens }: Quote,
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
    id: draft.callId,
    serial: who.serial,
    payers: [...who.payers, ...(chain?.maker ? [chain.maker] : [])],
    chain: chain && { id: chain.id, capUsd: chain.limits.per_chain_usd },
    critical: who.critical ?? false,
    fallback: draft.model === who.fallbackModel,
    maxOutputTokens: request.maxOutputTokens,
    ...worstCase(price, inputTokens),
  };
}

export async function openCall(runtime: Runtime, attempt: Attempt, draft: Draft): Promise<Opening> {
  const { run, signal } = attempt;
  let quote = await quoteCall(runtime, draft, specOf(runtime, run.order));
  const hold = (minOutputTokens?: number) => {
    signal.throwIfAborted();
    const who = {
      payers: payersOf(run, runtime.agent),
      chain: run.order.chain,
      critical: run.order.critical,
      fallbackModel: runtime.vault.spec.fallback_model,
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

  const { connection, price, request, requestBytes, inputTokens } = quote;
  const { outputTokens, nanos: heldNanos, day } = answer;
  const lowered = outputTokens < request.maxOutputTokens || undefined;
  const body = lowered ? encodeRequest(connection.protocol, { ...request, maxOutputTokens: outputTokens }) : quote.body;
  const { callId, model, slot } = draft;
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
  };
  // From here on the call counts as sent: the runtime lets nothing out until this is on disk.
  return {
    kind: "open",
    connection,
    body,
    start: commitIntent(runtime, attempt, { kind: "model.started", ...start }),
  };
}

export type EndStep = Extract<Step, CallEnd>;

const endOf = ({ callId, model, slot }: CallStart, charge: Charge): CallEnd => ({ callId, model, slot, charge });

/** The step that records a call's outcome. `tries` counts this call and the failed ones before it. */
export function stepFor({ now, random }: Runtime, start: CallStart, outcome: CallOutcome, tries: number): EndStep {
  if (outcome.kind === "answered") {
    const charge = outcome.usage ? exactCharge(start.price, outcome.usage) : estimatedCharge(start, null);
    return { kind: "model.ended", ...endOf(start, charge), parts: outcome.parts, stop: outcome.stop };
  }
  const charge = outcome.billable ? estimatedCharge(start, outcome.usage) : NO_CHARGE;
  const pause = pauseAfter(outcome, tries, random());
  const retryAt = pause === undefined ? undefined : now() + pause;
  return { kind: "model.discarded", ...endOf(start, charge), reason: outcome.fault, message: outcome.message, retryAt };
}

/** Records a call's end, closes its hold and books it. Call it in a transaction. */
export function settleCall(runtime: Runtime, run: RunState, start: Logged<"model.started">, step: EndStep): void {
  const { usage, nanos, estimated, cacheSavedNanos } = step.charge;
  record(runtime, run, step);
  runtime.fleet.tell({ kind: "close", closes: [{ id: start.callId, nanos }] });
  const call = {
    id: start.callId,
    run_id: run.head.id,
    agent: runtime.agent,
    paid_by: [
      ...new Set([...payersOf(run, runtime.agent), run.order.chain?.maker].flatMap((payer) => payer?.agent ?? [])),
    ],
    trigger: run.order.trigger,
    model: calledModel(start),
    day: start.day,
    ...usage,
    cost: nanos,
    cost_estimated: estimated,
    cache_saved: cacheSavedNanos,
    created_at: start.at,
  };
  runtime.ledger.add({ call });
}

/** Settles a call whose outcome will never be heard. The provider may bill all of it, so all of it is charged. */
export function abandonCall(
  runtime: Runtime,
  run: RunState,
  start: Logged<"model.started">,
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
