import { isJsonObject } from "../contract/json.ts";
import { parseRetryAfterMs } from "./retry-after.ts";

const MAX_NESTING = 8;
/** Bounds the text that error patterns are matched against. */
const MAX_MESSAGE_CHARACTERS = 20_000;

/** A provider's error, normalized across response formats. */
export interface ErrorInfo {
  /** The HTTP status, or else the status in the error body. */
  status: number | undefined;
  /** The error's type and codes, separated by spaces. */
  labels: string;
  message: string;
  /** Google's `RetryInfo`, such as "20s". */
  retryDelay?: string;
}

/** Servers wrap an error in `error`, `errors`, `detail` or an array, or send plain text. */
export function parseErrorBody(body: unknown, status: number | undefined): ErrorInfo {
  let error = body;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    if (Array.isArray(error)) error = error[0];
    else if (isJsonObject(error) && !error.message) error = error.error ?? error.errors ?? error.detail ?? error;
  }
  if (!isJsonObject(error))
    return { status, labels: "", message: String(error ?? "").slice(0, MAX_MESSAGE_CHARACTERS) };

  const { type, code, message, metadata } = error;
  const details = [error.details].flat().filter(isJsonObject);
  const quotas = details.flatMap(({ violations }) => violations).filter(isJsonObject);
  const labels = [type, code, ...details.map((detail) => detail.error_code), ...quotas.map((quota) => quota.quotaId)];
  const bodyStatus = Number(error.status_code ?? code);
  // A router's message is generic. The upstream host's message is in `metadata.raw`.
  const messages = [
    typeof message === "string" ? message : JSON.stringify(error),
    isJsonObject(metadata) && metadata.raw,
  ];
  return {
    status: status ?? (bodyStatus >= 400 && bodyStatus < 600 ? bodyStatus : undefined),
    labels: labels.filter(isString).join(" "),
    message: messages.filter(isString).join(": ").slice(0, MAX_MESSAGE_CHARACTERS),
    retryDelay: details.map((detail) => detail.retryDelay).find(isString),
  };
}

const isString = (value: unknown) => typeof value === "string";

const UNIT_MS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|millisecond|s|m|h)/g;
const WAIT_IN_MESSAGE = /(?:try again|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?[a-z]+ ?){1,3})/;

/** The retry delay that the provider requests in a header, an error field or the message. */
export function requestedWaitMs({ retryDelay, message }: ErrorInfo, headers: Headers | undefined): number | undefined {
  const exact = Number(headers?.get("retry-after-ms") || Number.NaN);
  if (Number.isFinite(exact)) return Math.max(0, Math.ceil(exact));
  return (
    parseRetryAfterMs(headers?.get("retry-after") ?? null, Date.now()) ??
    durationMs(retryDelay ?? WAIT_IN_MESSAGE.exec(message.toLowerCase())?.[1] ?? "")
  );
}

/** Parses "20s", "1m2.5s", "450ms" and "20 seconds". */
function durationMs(text: string): number | undefined {
  const parts = Array.from(text.matchAll(AMOUNT), ([, amount, unit = ""]) => Number(amount) * (UNIT_MS.get(unit) ?? 1));
  return parts.length > 0 ? Math.ceil(parts.reduce((sum, part) => sum + part)) : undefined;
}
