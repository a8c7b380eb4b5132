import { isJsonObject, jsonBytes } from "../contract/json.ts";
import { LIMITS, MIB } from "../contract/limits.ts";
import type { Protocol } from "../contract/providers.ts";
import { type Adapter, isTokenCount, type ModelStreamEvent } from "./adapter.ts";
import { createAnswerReader } from "./answer-reader.ts";
import { createMessagesDecoder } from "./anthropic/decode.ts";
import { encodeMessages } from "./anthropic/encode.ts";
import { createChatDecoder } from "./chat/decode.ts";
import { encodeChat } from "./chat/encode.ts";
import { type Fetch, getClient } from "./clients.ts";
import { type CodeProviders, callCode } from "./code.ts";
import { type FailedCall, toFailedCall } from "./errors.ts";
import { encodeRemote } from "./remote.ts";
import { readReply } from "./reply.ts";
import { createResponsesDecoder } from "./responses/decode.ts";
import { encodeResponses } from "./responses/encode.ts";
import { maxPriceField } from "./routers.ts";
import { countScripted, encodeScripted, playScript } from "./scripted.ts";
import { withTextTools } from "./text-tools/write.ts";
import { adaptTools, withAdaptedTools } from "./tool-schemas/tools.ts";
import type {
  BilledUsage,
  CallErrorKind,
  CallOutcome,
  Connection,
  HttpConnection,
  JsonObject,
  ModelRequest,
  Timeouts,
} from "./types.ts";
import { startWatchdog } from "./watchdog.ts";

/** Providers ping far more often than this, even while a model thinks. */
const SILENCE_TIMEOUT_S = 5 * 60;
/** A token count only tightens a cost estimate, so it is not worth a long wait. */
const COUNT_TIMEOUT_MS = 5000;

const ADAPTERS: Record<Protocol, Adapter> = {
  anthropic: {
    path: "/v1/messages",
    encode: encodeMessages,
    decoder: createMessagesDecoder,
    counter: {
      path: "/v1/messages/count_tokens",
      fields: ["model", "tools", "tool_choice", "system", "messages", "thinking", "output_config"],
    },
  },
  "openai-responses": {
    path: "/responses",
    encode: encodeResponses,
    decoder: createResponsesDecoder,
    counter: {
      path: "/responses/input_tokens",
      fields: ["model", "tools", "tool_choice", "instructions", "input", "reasoning", "text"],
    },
  },
  "openai-chat": { path: "/chat/completions", encode: encodeChat, decoder: createChatDecoder },
};

export interface CountOptions {
  connection: Connection;
  /** From `encodeRequest`, for the connection's protocol. */
  body: JsonObject;
  /** Aborting closes the socket. */
  signal: AbortSignal;
  fetch?: Fetch;
}

export interface SendOptions extends CountOptions {
  onEvent: (event: ModelStreamEvent) => void;
  codeProviders?: CodeProviders;
}

/** Builds the exact request body. Pure, so a recorded request can be rebuilt from its steps. */
export function encodeRequest(protocol: Connection["protocol"], request: ModelRequest): JsonObject {
  if (protocol === "scripted") return encodeScripted(request);
  if (protocol === "remote" || protocol === "code") return encodeRemote(request);
  const { toolFormat, extraBody, isLocal } = request.tuning ?? {};
  // A model constrained to a schema could not write a tool call in its text.
  const outputSchema = toolFormat && request.tools.length > 0 ? undefined : request.outputSchema;
  // Providers do not validate schemas sent as text, but local models still need them shortened.
  const adapted = toolFormat && !isLocal ? request : withAdaptedTools(protocol, request);
  const body = ADAPTERS[protocol].encode(
    toolFormat ? withTextTools({ ...adapted, outputSchema }, toolFormat) : adapted,
  );
  return mergeMissing(extraBody ?? {}, mergeMissing(maxPriceField(request) ?? {}, body));
}

/** Deep-merges `extra` into `body` without overwriting any existing field. */
function mergeMissing(extra: JsonObject, body: JsonObject): JsonObject {
  const added = Object.entries(extra).map(([field, value]) => {
    const existing = body[field];
    return [field, isJsonObject(existing) && isJsonObject(value) ? mergeMissing(value, existing) : (existing ?? value)];
  });
  return { ...body, ...Object.fromEntries(added) };
}

/** Adds to the connection what is needed to decode the answer to this request. */
export function prepareConnection(connection: Connection, request: ModelRequest): Connection {
  if (!("baseUrl" in connection)) return connection;
  const format = request.tuning?.toolFormat;
  if (format) return { ...connection, textTools: { format, tools: request.tools } };
  const { renames } = adaptTools(connection.protocol, request);
  return renames.size > 0 ? { ...connection, renames } : connection;
}

/** Makes one attempt and never throws. Reports cancellation as a transient failure, so callers check their signal. */
export async function sendRequest(options: SendOptions): Promise<CallOutcome> {
  if (options.signal.aborted) return notSent("transient", "The call was cancelled before it was sent.");

  let input: BilledUsage | null = null;
  let streamedBytes = 0;
  const emit = (event: ModelStreamEvent) => {
    if (event.type === "input") input = event.usage;
    else if (event.type !== "restart") streamedBytes += jsonBytes(event.text) - '""'.length;
    // Deltas are stored in rows too, so the same size limit applies.
    if (streamedBytes <= LIMITS.answerBytes) options.onEvent(event);
  };
  const outcome = await dispatch({ ...options, onEvent: emit });
  if (outcome.kind === "failed") return { ...outcome, usage: outcome.usage ?? input };
  if (jsonBytes(outcome.parts) <= LIMITS.answerBytes) return outcome;

  const message = `The answer is larger than ${LIMITS.answerBytes / MIB} MiB, and cannot be stored. Lower \`max_output_tokens\`.`;
  return { kind: "failed", fault: "rejected", message, billable: true, usage: outcome.usage ?? input };
}

function dispatch(options: SendOptions): CallOutcome | Promise<CallOutcome> {
  const { connection, body, signal, onEvent } = options;
  switch (connection.protocol) {
    case "remote":
      // A conversation stores a remote call and waits for the reply, so only helper calls get here.
      return notSent("rejected", "A remote model cannot answer helpers. Set `helper_model` to another model.");
    case "code":
      return callCodeProvider(connection, options);
    case "scripted":
      return playScript({ script: connection.script, body, signal, emit: onEvent }).catch((error: unknown) =>
        toFailedCall(error, { provider: connection.provider, apiKey: null }),
      );
    default:
      return callProvider(connection, options);
  }
}

/** Asks the provider to count a request's input tokens. Returns null if it cannot. */
export async function countTokens({ connection, body, signal, fetch }: CountOptions): Promise<number | null> {
  if (connection.protocol === "scripted") return countScripted(body);
  if (connection.protocol === "remote" || connection.protocol === "code") return null;
  const { counter } = ADAPTERS[connection.protocol];
  if (!counter) return null;

  const watchdog = startWatchdog({ signal, silenceMs: COUNT_TIMEOUT_MS });
  try {
    const post = await getClient(connection, fetch);
    const fields = Object.entries(body).filter(([field]) => counter.fields.includes(field));
    const reply: unknown = await (await post(counter.path, Object.fromEntries(fields), watchdog.signal)).json();
    const count = isJsonObject(reply) && reply.input_tokens;
    return isTokenCount(count) && count > 0 ? count : null;
  } catch {
    return null;
  } finally {
    watchdog.release();
  }
}

async function callProvider(connection: HttpConnection, options: SendOptions): Promise<CallOutcome> {
  const { provider, apiKey, baseUrl, headers = {}, timeouts } = connection;
  const headerValues = Object.entries(headers).map(([name, value]) => [`header ${name}`, value]);
  const credentials = [["API key", apiKey], ...headerValues];
  const [invalidCredential] = credentials.find(([, value]) => /[^ -~]/.test(value ?? "")) ?? [];
  if (invalidCredential) {
    const problem = "has a line break or a character that is not ASCII";
    return notSent("account", `The ${invalidCredential} for ${provider} ${problem}. Set it again.`);
  }
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    return notSent("rejected", `The base URL of ${provider} is not valid. Write it like https://host/v1.`);
  }

  const adapter = ADAPTERS[connection.protocol];
  const reader = createAnswerReader(connection, options.body, options.onEvent);
  const watchdog = watchCall(options.signal, timeouts);
  try {
    const post = await getClient(connection, options.fetch);
    const response = await post(adapter.path, options.body, watchdog.signal);
    watchdog.reset();
    const answer = await readReply(response, adapter.decoder(reader.push, options.body), watchdog);
    return { kind: "answered", ...reader.finish(answer) };
  } catch (error) {
    const failure = toFailedCall(watchdog.signal.aborted ? watchdog.signal.reason : error, connection);
    watchdog.abort();
    return failure;
  } finally {
    watchdog.release();
  }
}

async function callCodeProvider(
  { provider: name, timeouts }: Extract<Connection, { protocol: "code" }>,
  { codeProviders, body, signal, onEvent }: SendOptions,
): Promise<CallOutcome> {
  const provider = codeProviders?.get(name);
  // For a few minutes after a deploy, a `Helper` may run a different code version than its agent.
  if (!provider) return notSent("transient", `This object's code has no provider ${name}. Try again after the deploy.`);
  const watchdog = watchCall(signal, timeouts);
  return callCode({ name, provider, body, watchdog, emit: onEvent }).finally(watchdog.release);
}

function watchCall(signal: AbortSignal, { silenceS = SILENCE_TIMEOUT_S, callS = Infinity }: Timeouts = {}) {
  return startWatchdog({ signal, silenceMs: silenceS * 1000, limitMs: callS * 1000 });
}

function notSent(fault: CallErrorKind, message: string): FailedCall {
  return { kind: "failed", fault, message, billable: false, usage: null };
}
