import { type ErrorInfo, parseErrorBody, requestedWaitMs } from "./error-body.ts";
import type { BilledUsage, CallErrorKind, CallOutcome } from "./types.ts";

export type FailedCall = Extract<CallOutcome, { kind: "failed" }>;

/** An error page can be any size, and its text is stored with the run. */
const MAX_QUOTED_CHARACTERS = 500;
const MAX_CAUSES = 8;
const CONNECT_ERROR = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

interface ErrorResponse {
  body: unknown;
  /** Absent if the error came inside a successful response. */
  status?: number;
  headers?: Headers;
  usage?: BilledUsage | null;
  /** True if the error came inside a successful response, before the model produced any output. */
  isBeforeOutput?: boolean;
}

/** An error that the provider itself reported, in any protocol. */
export class ProviderError extends Error {
  readonly response: ErrorResponse;

  constructor(response: ErrorResponse) {
    super("the provider reported an error");
    this.response = response;
  }
}

/** The request got no response. workerd does not report whether it was sent. */
export class NoReplyError extends Error {}

const isAccountError = ({ status, labels, message }: ErrorInfo) =>
  status === 401 ||
  status === 402 ||
  status === 403 ||
  /authentication|permission|invalid_api_key|billing|insufficient_quota|credit_balance|(spend|usage)_limit|PerDay/i.test(
    labels,
  ) ||
  /credit balance|spend(ing)? (limit|cap)|usage (limit|threshold)|api key not valid|valid api key/i.test(message);

const isTooLong = ({ status, labels, message }: ErrorInfo) =>
  status !== 429 &&
  (status === 413 ||
    /context_length|context_size|request_too_large/i.test(labels) ||
    /(prompt|input) is too long|context (length|window|limit|size)|maximum (model|prompt) length|input token count/i.test(
      message,
    ));

const isMalformedOutput = ({ labels, message }: ErrorInfo) =>
  /tool_use_failed|json_validate_failed|output_parse_failed|malformed_function_call/i.test(labels) ||
  /(error parsing|failed to parse) (tool call|input at pos)/i.test(message);

/** llama.cpp answers 500 to a request that its model or chat template cannot take. */
const isUnsupported = ({ message }: ErrorInfo) => /input is not supported|jinja/i.test(message);

/** 498 is Groq's status for a tier that is at capacity. */
const TRANSIENT_STATUSES = [408, 409, 429, 498];

const isTransient = ({ status, labels }: ErrorInfo) =>
  status === undefined
    ? !/invalid_|not_found|policy|image|residency/i.test(labels)
    : status >= 500 || TRANSIENT_STATUSES.includes(status);

/** A gateway timed out, but the model behind it may have kept running. */
const isGatewayTimeout = (status: number | undefined) => status === 504 || status === 524;

/** Detectable only in Node: workerd reports a refused connection and a lost one with the same error. */
const wasNeverConnected = (error: unknown) =>
  causesOf(error).some((cause) => "code" in cause && CONNECT_ERROR.test(String(cause.code)));

interface Target {
  provider: string;
  baseUrl?: string;
  apiKey: string | null;
  /** The values of the secrets in its headers. */
  secrets?: string[];
}

/** Converts anything that a call threw into a failure, classified by what to do next. */
export function toFailedCall(error: unknown, target: Target): FailedCall {
  const { provider, apiKey, secrets = [] } = target;
  const hideKey = (text: string) => (apiKey ? text.replaceAll(apiKey, "[API key]") : text);
  const quote = (text: string) =>
    secrets
      .reduce((redacted, secret) => redacted.replaceAll(secret, "[secret]"), hideKey(text))
      .slice(0, MAX_QUOTED_CHARACTERS)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .replace(/[. ]+$/, "")
      .toWellFormed();

  if (!(error instanceof ProviderError)) {
    const failure = { kind: "failed", fault: "transient", billable: !wasNeverConnected(error), usage: null } as const;
    if (error instanceof NoReplyError) return { ...failure, message: unreachableMessage(target), isUnreachable: true };
    const cause = quote(causesOf(error).at(-1)?.message ?? String(error));
    const remedy = "Try again. If the problem persists, check the provider's base URL.";
    return { ...failure, message: `The call to ${provider} was interrupted: ${cause}. ${remedy}` };
  }

  const { body, status, headers, usage = null, isBeforeOutput } = error.response;
  const info = parseErrorBody(body, status);
  const fault = classify(info);
  const reason = quote(info.message) || "no reason given";
  const retryAfterMs = requestedWaitMs(info, headers);
  const badTool = fault === "rejected" ? findRejectedTool(info.message) : undefined;
  const timedOut = isGatewayTimeout(info.status);
  return {
    kind: "failed",
    fault,
    message: `${provider} answered ${status ?? "with an error"}: ${reason}. ${remedyFor(fault, info)}`,
    billable: timedOut || fault === "malformed" || usage !== null || (status === undefined && !isBeforeOutput),
    usage,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(badTool !== undefined && { badTool }),
    ...(timedOut && { isUnreachable: true }),
  };
}

/** Only the origin is shown, since the rest of an address can hold a credential. */
export function unreachableMessage({ provider, baseUrl = "" }: Pick<Target, "provider" | "baseUrl">): string {
  const origin = URL.parse(baseUrl)?.origin ?? "its address";
  return `${provider} does not answer at ${origin}. Check that its server is running, and its base URL.`;
}

function classify(info: ErrorInfo): CallErrorKind {
  if (isMalformedOutput(info)) return "malformed";
  if (isAccountError(info)) return "account";
  if (isTooLong(info)) return "context_overflow";
  return isTransient(info) && !isUnsupported(info) ? "transient" : "rejected";
}

const REMEDIES: Record<CallErrorKind, string> = {
  transient: "Try again later.",
  account: "Check the API key, and the account's credit, quota and spend limits.",
  context_overflow: "Shorten the input, or use a model with a larger context window.",
  malformed: "Use a stronger model, or simpler tools.",
  rejected: "Check the model's name, the tools' schemas and the provider's base URL.",
};

/** Remedies for errors that a single setting fixes. */
const SPECIFIC_REMEDIES: [RegExp, string][] = [
  [/max.price/i, "No host offers this model at its price. Set a higher one with `holdfast settings price`."],
  [
    /max_(completion_|output_)?tokens.*(too large|at most|less than|range|maximum allowed)|range of max_tokens/i,
    "Set `max_output_tokens` to no more than the model allows.",
  ],
  [/workspace-id/i, "Add `anthropic-workspace-id` to the provider's `headers` in the settings."],
  [
    /does not support tools|support tool use|--jinja|enable-auto-tool-choice/i,
    "Set the provider's `tool_call_format` to `auto`, or use a model that has tools.",
  ],
];

const remedyFor = (fault: CallErrorKind, { message }: ErrorInfo) =>
  SPECIFIC_REMEDIES.find(([pattern]) => pattern.test(message))?.[1] ?? REMEDIES[fault];

/** The name or the position of the tool whose definition a provider has refused. */
function findRejectedTool(message: string): string | number | undefined {
  const name = /(?:schema|parameters) for (?:function|tool) ['"`]?([\w-]{1,64})/i.exec(message)?.[1];
  const position = /function_?declarations\[(\d+)\]/i.exec(message) ?? /\btools(?:\.(\d+)\.|\[(\d+)\])/.exec(message);
  return name ?? (position ? Number(position[1] ?? position[2]) : undefined);
}

function causesOf(error: unknown): Error[] {
  const causes: Error[] = [];
  for (let cause = error; cause instanceof Error && causes.length < MAX_CAUSES; cause = cause.cause) causes.push(cause);
  return causes;
}
