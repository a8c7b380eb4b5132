import { HoldfastError } from "../../contract/errors.ts";
import { isJsonObject } from "../../contract/json.ts";
import type { WebhookScheme } from "../../contract/webhooks.ts";

/** Deeper than any real event, and far short of overflowing the stack of what reads it next. */
const MAX_DEPTH = 100;
const MAX_FORM_FIELDS = 1000;

const utf8 = new TextDecoder();

export interface Payload {
  /** What templates see as `trigger`. */
  value: unknown;
  /** The default input, and what is kept for a replay. A form has become JSON. */
  text: string;
}

export function readPayload(scheme: WebhookScheme, contentType: string, body: Uint8Array): Payload {
  const payload = decode(contentType.toLowerCase(), utf8.decode(body));
  if (scheme !== "slack" || !isJsonObject(payload.value) || !("token" in payload.value)) return payload;
  // Slack still sends its old shared secret in every body.
  const { token: _, ...value } = payload.value;
  return { value, text: JSON.stringify(value) };
}

/** JSON, whatever its content type says, or else plain text. */
export function payloadOf(text: string): Payload {
  return { text, value: parseJson(text) ?? text };
}

function decode(contentType: string, text: string): Payload {
  const payload = payloadOf(text);
  if (payload.value !== text || text.trim() === "") return payload;
  if (contentType.includes("x-www-form-urlencoded")) return decodeForm(text);
  if (!contentType.includes("json")) return payload;
  throw new HoldfastError("invalid_request", "The body is not valid JSON. Fix it, or send it as text/plain.");
}

function decodeForm(text: string): Payload {
  const fields = new URLSearchParams(text);
  if (fields.size > MAX_FORM_FIELDS)
    throw new HoldfastError("too_large", `The form has more than ${MAX_FORM_FIELDS} fields. Send it as JSON.`);
  // GitHub's forms and Slack's interactions wrap their JSON in this one field.
  const wrapped = fields.size === 1 ? payloadOf(fields.get("payload") ?? "") : undefined;
  if (isJsonObject(wrapped?.value)) return wrapped;

  const entries = [...Map.groupBy(fields, ([name]) => name)].map(([name, pairs]) => {
    const values = pairs.map(([, value]) => value);
    return [name, values.length === 1 ? values[0] : values];
  });
  const value = Object.fromEntries(entries);
  return { value, text: JSON.stringify(value) };
}

function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  checkDepth(value, MAX_DEPTH);
  return /\d{16}/.test(text) ? JSON.parse(text, keepLongIds) : value;
}

/** A 64-bit id would be rounded as a number, and would then refer to something else. */
function keepLongIds(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
}

function checkDepth(value: unknown, depthLeft: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depthLeft === 0)
    throw new HoldfastError("invalid_request", `The body is nested more than ${MAX_DEPTH} deep. Flatten it.`);
  for (const inner of Object.values(value)) checkDepth(inner, depthLeft - 1);
}
