import { maskedName, secretNotSet } from "../../config/secret-names.ts";
import { fillSecrets, secretNames } from "../../config/templates.ts";
import type { AlertDelivery } from "../../contract/alerts.ts";
import { type AnswerDestination, type Destination, isPlainUrl } from "../../contract/destinations.ts";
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
import { derivedId } from "../../storage/ids.ts";
import { type Message, partsOf } from "./message.ts";
import { truncate } from "./text.ts";

/** The shortest timeout that Standard Webhooks advises. */
const TIMEOUT_S = 15;
const READ_BYTES = 64_000;
const SHOWN_CHARS = 200;
/** A shorter part of a URL is taken to be a word, not a key. */
const KEY_CHARS = 8;
/** The receiver will never accept the request. Any other status may succeed once someone fixes the cause. */
const FINAL_STATUSES = [400, 410, 413, 422];

export interface SendDeps {
  fetch: typeof fetch;
  secrets: Pick<Secrets, "read">;
  now: Clock;
}

export interface Reply {
  /** Null if there was no response. */
  status: number | null;
  /** Safe to display: short, and without secrets. */
  answer: string;
  retryAfterMs: number;
}

/** Throws if a secret is not set. Trims each value, since it may have been stored with a trailing newline. */
export async function readSecretValues(names: string[], { secrets }: SendDeps): Promise<SecretValues> {
  const values = new Map<string, string>();
  for (const name of names) {
    const value = await secrets.read(name);
    if (value === undefined) throw secretNotSet(name);
    values.set(name, value.trim());
  }
  return values;
}

export function fillUrl(template: string, secrets: SecretValues): URL {
  const url = fillSecrets(template, secrets);
  if (isPlainUrl(url)) return new URL(url);
  throw new HoldfastError(
    "not_configured",
    "With its secrets filled in, the URL is not a complete http(s) URL. Check their values.",
  );
}

/** One POST to an address that the owner has configured. Never rejects. */
export async function postToUrl(
  { secrets, ...request }: Omit<OutboundRequest, "method"> & { secrets: SecretValues },
  { fetch, now }: SendDeps,
): Promise<Reply> {
  const sanitize = (text: string) => truncate(redactUrlParts(hideSecrets(text, secrets), request.url), SHOWN_CHARS);
  try {
    const { status, headers, bytes } = await fetchBounded(
      { ...request, method: "POST" },
      { fetch, signal: new AbortController().signal, timeoutS: TIMEOUT_S, checkRedirect: refuseRedirect },
    );
    const answer = sanitize(`HTTP ${status} ${new TextDecoder().decode(bytes.subarray(0, READ_BYTES))}`);
    return { status, answer, retryAfterMs: parseRetryAfterMs(headers.get("retry-after"), now()) ?? 0 };
  } catch (error) {
    return { status: null, answer: sanitize(messageOf(error)), retryAfterMs: 0 };
  }
}

/** Most redirects turn a POST into a GET, whose 200 would be mistaken for a delivery. */
function refuseRedirect(): never {
  throw new Error("The receiver answered with a redirect, which is not followed. Use the final URL.");
}

/** Error pages tend to repeat pieces of the URL. */
function redactUrlParts(text: string, { hostname, pathname, search }: URL): string {
  const keys = [hostname, ...`${pathname}${search}`.split(/[/?&=:]/)].filter(({ length }) => length >= KEY_CHARS);
  const hidden = keys.sort((a, b) => b.length - a.length).reduce((rest, key) => rest.replaceAll(key, "…"), text);
  return hidden.replace(/\s+/g, " ").trim();
}

export interface OutgoingMessage {
  id: string;
  destination: AnswerDestination;
  message: Message;
  partsSent: number;
}

export type Outcome = Pick<Reply, "answer"> &
  ({ kind: "accepted"; more: boolean } | { kind: "refused" } | { kind: "unavailable"; retryAfterMs: number });

/** Posts the next part of a message, once. Never rejects. */
export async function post({ id, destination, message, partsSent }: OutgoingMessage, deps: SendDeps): Promise<Outcome> {
  try {
    const { secret, format } = destination;
    const secrets = await readSecretValues([...secretNames(destination.url), ...(secret ? [secret] : [])], deps);
    const url = fillUrl(destination.url, secrets);
    const [part, ...later] = partsOf(message, format, url).slice(partsSent);
    if (!part) return { kind: "accepted", more: false, answer: "Every part has been sent." };

    const partId = partsSent === 0 ? id : `${id}_${partsSent + 1}`;
    const signature = secret ? sign({ id: partId, body: part.body, now: deps.now() }, secret, secrets) : {};
    const headers = new Headers({ "content-type": part.contentType, "webhook-id": partId, ...signature });

    const { status, answer, retryAfterMs } = await postToUrl({ url, headers, body: part.body, secrets }, deps);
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
      `The secret ${name} is not a signing key. Store whsec_ followed by base64, such as \`openssl rand -base64 32\` prints.`,
    );
  }
}

/** A destination, and how it is shown to people. */
export interface Target {
  destination: Destination;
  shown: Pick<AlertDelivery, "source" | "destination" | "format">;
}

export const keyOf = ({ url, format, secret }: AnswerDestination): string =>
  derivedId(JSON.stringify([url, format, secret]));

/** The path of a chat's URL is its password, so only the host is ever shown. */
export function destinationLabel({ url }: Pick<Destination, "url">): string {
  const origin = /^(?:https?:\/\/)?([^/?#]*)/i.exec(url)?.[1] ?? "";
  const [secret] = secretNames(origin);
  return secret === undefined ? origin : `secret ${maskedName(secret)}`;
}

/** A destination that both the agent and the fleet have is one target. */
export function targetsOf(
  lists: Record<AlertDelivery["source"], Destination[]>,
  wants: (destination: Destination) => boolean,
): Target[] {
  const targets = new Map<string, Target>();
  for (const source of ["agent", "fleet"] as const) {
    for (const destination of lists[source].filter(wants)) {
      const shown = { source, destination: destinationLabel(destination), format: destination.format };
      if (!targets.has(keyOf(destination))) targets.set(keyOf(destination), { destination, shown });
    }
  }
  return [...targets.values()];
}
