import { HoldfastError, messageOf } from "../contract/errors.ts";
import { KIB, MIB } from "../contract/limits.ts";

/** Deeper than any real request, and far short of overflowing the stack of what reads it next. */
const MAX_JSON_DEPTH = 64;

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

export async function readBytes(request: Request, maxBytes: number): Promise<Uint8Array> {
  const declared = request.headers.get("content-length");
  if (declared !== null && Number(declared) <= maxBytes) return new Uint8Array(await request.arrayBuffer());

  const chunks: Uint8Array[] = [];
  let size = 0;
  // What is past the limit is read and dropped, within reason: a client that is still sending would miss the refusal.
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

/** Whatever the content type says, since `curl -d` calls JSON a form. An empty body is an empty object. */
export function parseJson(bytes: Uint8Array): unknown {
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

function checkShape(value: unknown, depthLeft: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depthLeft === 0)
    throw new HoldfastError("invalid_request", `The body is nested more than ${MAX_JSON_DEPTH} deep. Flatten it.`);
  // Validation would drop this key in silence.
  if (Object.hasOwn(value, "__proto__"))
    throw new HoldfastError("invalid_request", "`__proto__` cannot be used as a name. Choose another.");
  for (const inner of Object.values(value)) checkShape(inner, depthLeft - 1);
}
