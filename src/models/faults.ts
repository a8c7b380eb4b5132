import { isJsonObject } from "../contract/json.ts";
import { parseRetryAfterMs } from "./retry-after.ts";
import type { BilledUsage, CallFault, CallOutcome } from "./types.ts";

export type FailedCall = Extract<CallOutcome, { kind: "failed" }>;

/** An error page can be any size, and its text is stored with the run. */
const MAX_QUOTED_CHARACTERS = 500;
const MAX_NESTING = 8;

interface Reported {
  body: unknown;
  /** Absent for an error that came inside a successful reply. */
  status?: number;
  headers?: Headers;
  usage?: BilledUsage | null;
}

/** An error that the provider itself reported, in any protocol. */
export class ProviderError extends Error {
  readonly reported: Reported;

  constructor(reported: Reported) {
    super("the provider reported an error");
    this.reported = reported;
  }
}

interface Complaint {
  /** The reply's, or else the one that the error names. */
  status: number | undefined;
  /** Its type and codes, in one string. */
  labels: string;
  message: string;
}

const needsAPerson = ({ status, labels, message }: Complaint) =>
  status === 401 ||
  status === 402 ||
  status === 403 ||
  /authentication|permission|invalid_api_key|billing|insufficient_quota|credit_balance|(spend|usage)_limit/i.test(
    labels,
  ) ||
  /credit balance|spend(ing)? (limit|cap)|usage (limit|threshold)|api key not valid|valid api key/i.test(message);

const isTooLong = ({ status, labels, message }: Complaint) =>
  status !== 429 &&
  (status === 413 ||
    /context_length|context_size|request_too_large/i.test(labels) ||
    /(prompt|input) is too long|context (length|window|limit|size)|maximum (model|prompt) length|input token count/i.test(
      message,
    ));

const isPassing = ({ status, labels }: Complaint) =>
  status === undefined
    ? !/invalid_|not_found|policy|image|residency/i.test(labels)
    : status >= 500 || status === 408 || status === 409 || status === 429;

/** A gateway stopped waiting, while the model behind it may have gone on. */
const isGatewayTimeout = (status: number) => status === 504 || status === 524;

/** Only Node says so. workerd has the same words for a refused connection as for one that was lost later. */
const wasNeverConnected = (error: unknown) =>
  causesOf(error).some(
    (cause) =>
      "code" in cause && /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/.test(String(cause.code)),
  );

/** Sorts whatever a call threw by what to do next. */
export function toFailedCall(error: unknown, to: { provider: string; apiKey: string | null }): FailedCall {
  const quote = (text: string) =>
    (to.apiKey ? text.replaceAll(to.apiKey, "[API key]") : text)
      .slice(0, MAX_QUOTED_CHARACTERS)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .replace(/[. ]+$/, "")
      .toWellFormed();

  if (!(error instanceof ProviderError)) {
    const cause = quote(causesOf(error).at(-1)?.message ?? String(error));
    const message = `The call to ${to.provider} broke off: ${cause}. Try again; if it goes on, check the provider's base URL.`;
    return { kind: "failed", fault: "transient", message, billable: !wasNeverConnected(error), usage: null };
  }

  const { body, status, headers, usage = null } = error.reported;
  const complaint = readComplaint(body, status);
  const fault = faultOf(complaint);
  const said = quote(complaint.message) || "no reason given";
  const retryAfterMs = headers && readRetryAfterMs(headers);
  return {
    kind: "failed",
    fault,
    message: `${to.provider} answered ${status ?? "with an error"}: ${said}. ${REMEDIES[fault]}`,
    billable: status === undefined || isGatewayTimeout(status),
    usage,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}

const REMEDIES: Record<CallFault, string> = {
  transient: "Try again later.",
  account: "Check the API key, and the account's credit and spend limits.",
  context_overflow: "Shorten the input, or use a model with a larger context window.",
  rejected: "Check the model's name, the tools' schemas and the provider's base URL.",
};

function faultOf(complaint: Complaint): CallFault {
  if (needsAPerson(complaint)) return "account";
  if (isTooLong(complaint)) return "context_overflow";
  return isPassing(complaint) ? "transient" : "rejected";
}

/** Servers wrap an error in `error`, `errors`, `detail` or a list, or send bare text. */
function readComplaint(body: unknown, status: number | undefined): Complaint {
  let error = body;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    if (Array.isArray(error)) error = error[0];
    else if (isJsonObject(error) && !error.message) error = error.error ?? error.errors ?? error.detail ?? error;
  }
  if (!isJsonObject(error)) return { status, labels: "", message: String(error ?? "") };

  const { type, code, details, message } = error;
  const named = Number(code);
  return {
    status: status ?? (named >= 400 && named < 600 ? named : undefined),
    labels: [type, code, isJsonObject(details) && details.error_code]
      .filter((label) => typeof label === "string")
      .join(" "),
    message: typeof message === "string" ? message : JSON.stringify(error),
  };
}

/** Some providers give the wait more exactly, in a header of their own. */
function readRetryAfterMs(headers: Headers): number | undefined {
  const exact = Number(headers.get("retry-after-ms") || Number.NaN);
  if (Number.isFinite(exact)) return Math.max(0, Math.ceil(exact));
  return parseRetryAfterMs(headers.get("retry-after"), Date.now());
}

function causesOf(error: unknown): Error[] {
  const causes: Error[] = [];
  for (let cause = error; cause instanceof Error && causes.length < MAX_NESTING; cause = cause.cause)
    causes.push(cause);
  return causes;
}
