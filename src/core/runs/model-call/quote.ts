import type { AgentSpec } from "../../../config/agent-spec.ts";
import { serializeBody } from "../../../models/clients.ts";
import { splitModel } from "../../../models/names.ts";
import { calledModel, modelFingerprint } from "../../../models/route.ts";
import { encodeRequest, prepareConnection } from "../../../models/send.ts";
import type { Connection, JsonObject, ModelRequest } from "../../../models/types.ts";
import { boundInput, type MediaSurcharge, NO_USAGE, type Prefix } from "../../budget/bounds.ts";
import { worstCase } from "../../budget/prices.ts";
import type { Quote } from "../../budget/spend.ts";
import { type ResolvedModel, windowOf } from "./connection.ts";
import { fitToWindow } from "./output-limit.ts";

/** OpenAI refuses a lower limit. */
const LOWEST_OUTPUT_LIMIT = 16;

/** A call that has not been priced yet. */
export interface CallDraft {
  callId: string;
  target: ResolvedModel;
  maxOutputTokens: number;
  /** `binding` is the model's `modelFingerprint`. */
  request(protocol: Connection["protocol"], binding: string): Omit<ModelRequest, "model" | "maxOutputTokens">;
  prefix?(binding: string): Prefix | undefined;
  /** Takes the model that is really called. */
  surcharge?(model: string): MediaSurcharge | undefined;
  mayLowerLimit?: boolean;
  omittedTools?: string[];
  slot?: number;
  /** Its batch holds the money already, so it does not depend on earlier calls being settled. */
  isReserved?: boolean;
}

/** A call's request, and a bound on its input. */
export interface PreparedCall extends ResolvedModel {
  draft: CallDraft;
  request: ModelRequest;
  body: JsonObject;
  requestBytes: number;
  inputTokens: number;
}

export function prepareCall(draft: CallDraft, spec?: Pick<AgentSpec, "model" | "context_window">): PreparedCall {
  const { target } = draft;
  const { protocol } = target.connection;
  const binding = modelFingerprint(target);
  const asked = {
    ...draft.request(protocol, binding),
    model: splitModel(calledModel(target)).name,
    tuning: target.tuning,
  };
  const encode = (limit: number) => {
    const maxOutputTokens = protocol === "openai-responses" ? Math.max(LOWEST_OUTPUT_LIMIT, limit) : limit;
    const request = { ...asked, maxOutputTokens };
    const body = encodeRequest(protocol, request);
    return { request, body, requestBytes: serializeBody(body).length };
  };
  const full = encode(draft.maxOutputTokens);
  const fitting = fitToWindow(draft.maxOutputTokens, full.requestBytes, windowOf(target, spec));
  const { request, body, requestBytes } = fitting < draft.maxOutputTokens ? encode(fitting) : full;

  // A provider explains a schema to the model as it does tools.
  const hasTools = request.tools.length > 0 || request.outputSchema !== undefined;
  const surcharge = draft.surcharge?.(request.model);
  const bound = boundInput({ bytes: requestBytes, hasTools, prefix: draft.prefix?.(binding), surcharge });
  // The allowance for a long PDF can exceed the window, and a provider rejects a larger request free of charge.
  const widest = Math.max(target.price.contextWindow ?? Infinity, spec?.context_window ?? 0);
  const inputTokens = surcharge ? Math.min(bound, widest) : bound;
  const connection = prepareConnection(target.connection, request);
  return { ...target, connection, draft, request, body, requestBytes, inputTokens };
}

export function quoteOf(call: PreparedCall, fallbackModel?: string): Quote {
  const { inputNanos, nanosPerOutputToken } = worstCase(call.price, call.inputTokens);
  return {
    id: call.draft.callId,
    item: calledModel(call),
    usage: { ...NO_USAGE, input_tokens: call.inputTokens, output_tokens: call.request.maxOutputTokens },
    settingsRevision: call.settingsRevision,
    isFallback: call.model === fallbackModel,
    fixedNanos: inputNanos,
    output: { nanosPerUnit: nanosPerOutputToken, maxUnits: call.request.maxOutputTokens },
  };
}
