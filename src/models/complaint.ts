import { isJsonObject } from "../contract/json.ts";
import { parseRetryAfterMs } from "./retry-after.ts";

const MAX_NESTING = 8;
/** Patterns are matched against no more than this. */
const MAX_MESSAGE_CHARACTERS = 20_000;

/** A provider's error, out of whichever envelope it came in. */
export interface Complaint {
  /** The reply's, or else the one that the error names. */
  status: number | undefined;
  /** Its type and codes, in one string. */
  labels: string;
  message: string;
  /** Google's `RetryInfo`, such as "20s". */
  retryDelay?: string;
}

/** Servers wrap an error in `error`, `errors`, `detail` or a list, or send bare text. */
export function readComplaint(body: unknown, status: number | undefined): Complaint {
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
  const labels = [type, code, ...details.map((one) => one.error_code), ...quotas.map((one) => one.quotaId)];
  const named = Number(error.status_code ?? code);
  // A router's own message says little, and the host's is in `metadata.raw`.
  const said = [typeof message === "string" ? message : JSON.stringify(error), isJsonObject(metadata) && metadata.raw];
  return {
    status: status ?? (named >= 400 && named < 600 ? named : undefined),
    labels: labels.filter(isString).join(" "),
    message: said.filter(isString).join(": ").slice(0, MAX_MESSAGE_CHARACTERS),
    retryDelay: details.map((one) => one.retryDelay).find(isString),
  };
}

const isString = (value: unknown) => typeof value === "string";

const UNIT_MS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|millisecond|s|m|h)/g;
const WAIT_IN_WORDS = /(?:try again|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?[a-z]+ ?){1,3})/;

/** The wait that a provider asks for, in a header, in a field of its error, or in words. */
export function requestedWaitMs({ retryDelay, message }: Complaint, headers: Headers | undefined): number | undefined {
  const exact = Number(headers?.get("retry-after-ms") || Number.NaN);
  if (Number.isFinite(exact)) return Math.max(0, Math.ceil(exact));
  return (
    parseRetryAfterMs(headers?.get("retry-after") ?? null, Date.now()) ??
    durationMs(retryDelay ?? WAIT_IN_WORDS.exec(message.toLowerCase())?.[1] ?? "")
  );
}

/** Reads "20s", "1m2.5s", "450ms" and "20 seconds". */
function durationMs(text: string): number | undefined {
  const parts = Array.from(text.matchAll(AMOUNT), ([, amount, unit = ""]) => Number(amount) * (UNIT_MS.get(unit) ?? 1));
  return parts.length > 0 ? Math.ceil(parts.reduce((sum, part) => sum + part)) : undefined;
}
