import { secretNotSet } from "../../config/secret-names.ts";
import { fillSecrets, secretNames } from "../../config/templates.ts";
import { type AnswerDestination, isPlainUrl } from "../../contract/destinations.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import {
  fetchBounded,
  hideSecrets,
  type OutboundRequest,
  type Secrets,
  type SecretValues,
  signatureHeaders,
} from "../../core/index.ts";
import { parseRetryAfterMs } from "../../models/retry-after.ts";
import type { Clock } from "../../storage/database.ts";
import { type Message, partsOf } from "./message.ts";
import { shortened } from "./text.ts";

/** The least that Standard Webhooks advises. */
const TIMEOUT_S = 15;
const READ_BYTES = 64_000;
const SHOWN_CHARS = 200;
/** A shorter piece of a URL is a word, not a key. */
const KEY_CHARS = 8;
/** The receiver understood the request and will never take it. Any other refusal may pass once someone fixes it. */
const FINAL_STATUSES = [400, 410, 413, 422];

export interface Outside {
  fetch: typeof fetch;
  secrets: Pick<Secrets, "read">;
  now: Clock;
}

export interface Reply {
  /** Null if none came. */
  status: number | null;
  /** Fit to be shown: short, and with no secret in it. */
  answer: string;
  retryAfterMs: number;
}

/** Throws for a secret that is not set. A line end that was stored with a value is no part of it. */
export async function readNamed(names: string[], { secrets }: Outside): Promise<SecretValues> {
  const values = new Map<string, string>();
  for (const name of names) {
    const value = await secrets.read(name);
    if (value === undefined) throw secretNotSet(name);
    values.set(name, value.trim());
  }
  return values;
}

export function fillUrl(written: string, secrets: SecretValues): URL {
  const url = fillSecrets(written, secrets);
  if (isPlainUrl(url)) return new URL(url);
  throw new HoldfastError(
    "not_configured",
    "With its secrets filled in, the URL is not a whole http(s) URL. Check what they hold.",
  );
}

/** One POST to an address that the owner has configured. Never rejects. */
export async function send(
  { secrets, ...request }: Omit<OutboundRequest, "method"> & { secrets: SecretValues },
  { fetch, now }: Outside,
): Promise<Reply> {
  const shown = (text: string) => shortened(withoutKeys(hideSecrets(text, secrets), request.url), SHOWN_CHARS);
  try {
    const { status, headers, bytes } = await fetchBounded(
      { ...request, method: "POST" },
      { fetch, signal: new AbortController().signal, timeoutS: TIMEOUT_S, checkRedirect: refuseRedirect },
    );
    const answer = shown(`HTTP ${status} ${new TextDecoder().decode(bytes.subarray(0, READ_BYTES))}`);
    return { status, answer, retryAfterMs: parseRetryAfterMs(headers.get("retry-after"), now()) ?? 0 };
  } catch (error) {
    return { status: null, answer: shown(messageOf(error)), retryAfterMs: 0 };
  }
}

/** Most redirects turn a POST into a GET, whose 200 would pass for a delivery. */
function refuseRedirect(): never {
  throw new Error("It answered with a redirect, which is not followed. Give the final URL.");
}

/** Error pages tend to repeat pieces of the URL. */
function withoutKeys(text: string, { hostname, pathname, search }: URL): string {
  const keys = [hostname, ...`${pathname}${search}`.split(/[/?&=:]/)].filter(({ length }) => length >= KEY_CHARS);
  const hidden = keys.sort((a, b) => b.length - a.length).reduce((rest, key) => rest.replaceAll(key, "…"), text);
  return hidden.replace(/\s+/g, " ").trim();
}

export interface Letter {
  id: string;
  destination: AnswerDestination;
  message: Message;
  partsSent: number;
}

export type Outcome = Pick<Reply, "answer"> &
  ({ kind: "accepted"; more: boolean } | { kind: "refused" } | { kind: "unavailable"; retryAfterMs: number });

/** Posts the next part of a message, once. Never rejects. */
export async function post({ id, destination, message, partsSent }: Letter, outside: Outside): Promise<Outcome> {
  try {
    const { secret, format } = destination;
    const secrets = await readNamed([...secretNames(destination.url), ...(secret ? [secret] : [])], outside);
    const url = fillUrl(destination.url, secrets);
    const [part, ...later] = partsOf(message, format, url).slice(partsSent);
    if (!part) return { kind: "accepted", more: false, answer: "Every part has been sent." };

    const partId = partsSent === 0 ? id : `${id}_${partsSent + 1}`;
    const signature = secret ? sign({ id: partId, body: part.body, now: outside.now() }, secret, secrets) : {};
    const headers = new Headers({ "content-type": part.contentType, "webhook-id": partId, ...signature });

    const { status, answer, retryAfterMs } = await send({ url, headers, body: part.body, secrets }, outside);
    if (status !== null && status < 300) return { kind: "accepted", more: later.length > 0, answer };
    if (status !== null && FINAL_STATUSES.includes(status)) return { kind: "refused", answer };
    return { kind: "unavailable", answer, retryAfterMs };
  } catch (error) {
    return { kind: "unavailable", answer: messageOf(error), retryAfterMs: 0 };
  }
}

function sign(part: { id: string; body: string; now: number }, name: string, secrets: SecretValues) {
  try {
    return signatureHeaders({ ...part, key: secrets.get(name) ?? "" });
  } catch {
    throw new Error(
      `The secret ${name} cannot sign. Store whsec_ and then base64, such as \`openssl rand -base64 32\` prints.`,
    );
  }
}
