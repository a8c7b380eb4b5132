import { calledModel } from "../../../models/route.ts";
import { countTokens, encodeRequest } from "../../../models/send.ts";
import type { CallOutcome, Connection, JsonObject, ToolDefinition } from "../../../models/types.ts";
import { boundCounted, type Charge, chargeFor, estimatedCharge, MIN_OUTPUT_TOKENS } from "../../budget/bounds.ts";
import { type GrantedHold, spend } from "../../budget/spend.ts";
import type { FleetAnswer } from "../../fleet/messages.ts";
import { specOf } from "../pins.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { appendInAttempt, appendStep } from "../steps/record.ts";
import type { CallEnd, CallStart, CallStartStep, RunState, Step } from "../steps/steps.ts";
import { type RunReceipt, runWallet, settle } from "../wallet.ts";
import { type Failures, retryTime } from "./backoff.ts";
import { recordOutcome, retryContext } from "./provider-wait.ts";
import { type CallDraft, type PreparedCall, prepareCall, quoteOf } from "./quote.ts";

/** A call that has its hold and counts as sent. */
export interface OpenCall {
  start: CallStartStep;
  connection: Connection;
  body: JsonObject;
  tools: ToolDefinition[];
}

export type EndStep = Extract<Step, CallEnd>;

/**
 * Every model call of a run goes through here. `send` makes the request and returns the receipt for its outcome. If it
 * hands the request to someone else, it returns nothing, and the call is settled when the outcome is reported.
 */
export async function callModel(
  runtime: Runtime,
  attempt: Attempt,
  draft: CallDraft,
  send: (call: OpenCall) => Promise<RunReceipt | undefined>,
): Promise<Exclude<FleetAnswer, { kind: "closed" }>> {
  const { run, signal } = attempt;
  const { fallback_model } = runtime.files.spec;
  let call = prepareCall(draft, specOf(runtime, run.request));

  const answer = await spend(runWallet(runtime, attempt, draft), {
    quote: quoteOf(call, fallback_model),
    async requote() {
      // Little is left of a cap, so it is worth a round trip to learn the input's real size.
      const counted = await countTokens({ ...call, signal, fetch: runtime.fetch });
      if (counted === null && !draft.mayLowerLimit) return undefined;
      if (counted !== null) call = { ...call, inputTokens: boundCounted(counted) };
      const { output, ...quote } = quoteOf(call, fallback_model);
      return {
        ...quote,
        output: output && { ...output, minUnits: draft.mayLowerLimit ? MIN_OUTPUT_TOKENS : undefined },
      };
    },
    work: (grant) => send(startCall(runtime, attempt, call, grant)),
  });
  if (answer.kind === "closed") throw new Error(`The hold ${draft.callId} was closed before its call was made.`);
  return answer;
}

/** From here on the call counts as sent: Cloudflare lets no request out until this step is on disk. */
function startCall(runtime: Runtime, attempt: Attempt, call: PreparedCall, grant: GrantedHold): OpenCall {
  const { draft, model, connection, price, request, requestBytes, inputTokens, outageTimeoutS } = call;
  const { protocol } = connection;
  const { outputTokens, nanos: heldNanos, day } = grant;
  const lowered = outputTokens < request.maxOutputTokens || undefined;
  const body = lowered ? encodeRequest(protocol, { ...request, maxOutputTokens: outputTokens }) : call.body;
  const { callId, slot, omittedTools } = draft;
  const { tuning, withholdTools, tools } = request;
  const start = appendInAttempt(runtime, attempt, {
    kind: "model.started",
    ...{ callId, model, slot, protocol, tuning, requestBytes, withholdTools, omittedTools, outageTimeoutS },
    ...{ price, inputTokens, outputTokens, heldNanos, day, lowered },
  });
  return { start, connection, body, tools };
}

interface CallResult {
  start: CallStartStep;
  outcome: CallOutcome;
  /** The failures before this call. */
  earlier: Failures;
  /** Records the step that ends the call, or another in its place. */
  storeEnd(step: EndStep): void;
}

/** Returns the receipt for a call's outcome, and updates the circuit breaker. Call it outside a transaction. */
export function receiptFor(runtime: Runtime, run: RunState, result: CallResult): RunReceipt {
  const { start, outcome, earlier, storeEnd } = result;
  recordOutcome(runtime, start, outcome, earlier);
  const end = endOf(start, chargeFor(start, outcome));
  if (outcome.kind === "answered") {
    const { parts, stop } = outcome;
    return receiptOf(start, end, () => storeEnd({ kind: "model.ended", ...end, parts, stop }));
  }
  const { fault: reason, message } = outcome;
  const retryAt = retryTime(outcome, earlier, retryContext(runtime, run, start.outageTimeoutS));
  return receiptOf(start, end, () => storeEnd({ kind: "model.discarded", ...end, reason, message, retryAt }));
}

/** Settles a call whose outcome will never be known. The provider may bill all of it, so all of it is charged. */
export function abandonCall(
  runtime: Runtime,
  run: RunState,
  start: CallStartStep,
  reason: "interrupted" | "stopped",
): void {
  const reportedInput = start.slot === undefined ? (runtime.attempts.get(run.record.id)?.reportedInput ?? null) : null;
  const message = reason === "stopped" ? "The run was stopped during this call." : "The call was interrupted.";
  const end = endOf(start, estimatedCharge(start, reportedInput));
  const store = () => appendStep(runtime, run, { kind: "model.discarded", ...end, reason, message });
  settle(runtime, run, receiptOf(start, end, store));
}

const endOf = ({ callId, model, slot }: CallStart, charge: Charge): CallEnd => ({ callId, model, slot, charge });

function receiptOf(start: CallStartStep, { charge }: CallEnd, store: () => void): RunReceipt {
  return { id: start.callId, item: calledModel(start), charge, day: start.day, heldAt: start.at, store };
}
