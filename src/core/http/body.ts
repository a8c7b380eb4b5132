import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { KIB, MIB } from "../../contract/limits.ts";

/** Deeper than any real request, but too shallow to overflow the stack of later processing. */
const MAX_JSON_DEPTH = 64;
/** Parsed, an empty object takes twenty times the memory that it does as text. */
const MAX_JSON_VALUES = 500_000;
/** Validation builds an error for each key before it checks their number. */
const MAX_JSON_KEYS = 50_000;

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

export async function readBytes(request: Request, maxBytes: number): Promise<Uint8Array> {
  const declared = request.headers.get("content-length");
  if (declared !== null && Number(declared) <= maxBytes) return new Uint8Array(await request.arrayBuffer());

  const chunks: Uint8Array[] = [];
  let size = 0;
  // Drains up to 64 MiB past the limit, since a client that is still sending would miss the error response.
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
    else if (size > maxBytes + 64 * MIB) break;
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  const limit = maxBytes >= MIB ? `${maxBytes / MIB} MiB` : `${maxBytes / KIB} KiB`;
  throw new HoldfastError(
    "too_large",
    `The body is larger than the ${limit} that this route takes. Send less at a time.`,
  );
}

/** Ignores the content type, since `curl -d` labels JSON as a form. An empty body is an empty object. */
export function parseJson(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_JSON_VALUES && countValues(bytes) > MAX_JSON_VALUES)
    throw new HoldfastError("too_large", `The body has more than ${MAX_JSON_VALUES} JSON values. Send less at a time.`);
  let value: unknown;
  try {
    value = bytes.length === 0 ? {} : JSON.parse(utf8.decode(bytes));
  } catch (error) {
    // The parser's message quotes the body, which may hold a secret.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    throw new HoldfastError(
      "invalid_request",
      `The body is not valid JSON in UTF-8${position ? ` (at ${position})` : ""}. Check its quotes, commas and braces.`,
    );
  }
  checkShape(value, MAX_JSON_DEPTH);
  return value;
}

/** Each value but the outermost follows a comma or opens a list or an object. An empty one of those counts twice. */
function countValues(bytes: Uint8Array): number {
  let count = 0;
  let isInText = false;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === BACKSLASH) index++;
    else if (byte === QUOTE) isInText = !isInText;
    else if (!isInText && (byte === COMMA || byte === BRACKET || byte === BRACE)) count++;
  }
  return count;
}

function checkShape(value: unknown, depthLeft: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depthLeft === 0)
    throw new HoldfastError("invalid_request", `The body is nested more than ${MAX_JSON_DEPTH} deep. Flatten it.`);
  // Validation would silently drop this key.
  if (Object.hasOwn(value, "__proto__"))
    throw new HoldfastError("invalid_request", "`__proto__` cannot be used as a name. Choose another.");
  const values = Object.values(value);
  if (values.length > MAX_JSON_KEYS && !Array.isArray(value))
    throw new HoldfastError(
      "too_large",
      `An object in the body has more than ${MAX_JSON_KEYS} keys. Send less at a time.`,
    );
  for (const inner of values) checkShape(inner, depthLeft - 1);
}
