import { isDeepStrictEqual } from "node:util";
import type { HttpToolSpec } from "../../config/keys/http-tools.ts";
import { renderTemplate, valueAt } from "../../config/templates.ts";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { isJsonObject } from "../../contract/json.ts";
import { MIB } from "../../contract/limits.ts";
import type { JsonObject } from "../../models/types.ts";
import { type BoundedResponse, fetchBounded, MAX_REPLY_BYTES, type OutboundRequest } from "./fetch.ts";
import { buildRequest } from "./http-request.ts";
import { displayInput, isInexact } from "./input.ts";
import { UNKNOWN_OUTCOME } from "./pipeline.ts";
import { foldKey } from "./rules.ts";
import { hideSecrets, readSecrets, type SecretValues } from "./secrets.ts";
import type { Tool, ToolContext } from "./tool.ts";

/** An entry of `http_tools`. */
export function httpTool(name: string, spec: HttpToolSpec): Tool {
  const { description, risk, idempotent } = spec;
  const boundKeys = Object.keys(spec.bind).map(foldKey);
  return {
    name,
    description,
    risk,
    writes: "unknown",
    idempotent,
    definition: spec,
    maxCalls: spec.max_calls,
    inputSchema: withoutProperties(spec.input_schema, Object.keys(spec.bind)),
    ignores: (key) => boundKeys.includes(foldKey(key)),
    resolve(input, { scope }) {
      const bound = Object.entries(spec.bind).map(([key, template]) => {
        const text = renderTemplate(template, scope, { required: true });
        return [key, asDeclared(text, valueAt(spec.input_schema, `properties.${key}.type`))];
      });
      return { ...input, ...Object.fromEntries(bound) };
    },
    run: (input, context) => send(spec, input, context),
  };
}

async function send(spec: HttpToolSpec, input: JsonObject, context: ToolContext): Promise<string> {
  const secrets = await readSecrets(context.spec, context.readSecret);
  const request = buildRequest(spec, input, secrets);
  request.headers.set("idempotency-key", context.key);
  let mayBeDone = false;
  const checkRedirect = (url: URL, status: number) => {
    // These two are how a server says that it has done the work, and where to read about it.
    mayBeDone ||= spec.risk !== "read_only" && (status === 302 || status === 303);
    refuseUnsafeRedirect(request, { url, status }, secrets);
  };
  try {
    return await readReply(spec, await fetchBounded(request, { ...context, timeoutS: spec.timeout_s, checkRedirect }));
  } catch (error) {
    if (!mayBeDone || !isHoldfastError(error) || error.code === "outcome_unknown") throw error;
    throw new HoldfastError("outcome_unknown", `The server redirected the call. ${UNKNOWN_OUTCOME} ${error.message}`);
  }
}

function refuseUnsafeRedirect(
  request: OutboundRequest,
  { url, status }: { url: URL; status: number },
  secrets: SecretValues,
): void {
  // It would be repeated as a GET, whose success would be taken for the call's.
  if (status === 301 && request.method !== "GET")
    throw new HoldfastError(
      "tool_failed",
      `The tool's URL has moved to ${url.href}. Its owner must change agent.yaml.`,
    );
  if (url.origin !== request.url.origin && hideSecrets(url.href, secrets) !== url.href)
    throw new HoldfastError("tool_failed", `The server redirected to ${url.origin}, which would be sent a secret.`);
}

function withoutProperties(schema: JsonObject, names: string[]): JsonObject {
  const { properties, required } = schema;
  return {
    ...schema,
    ...(isJsonObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).filter(([key]) => !names.includes(key))),
    }),
    ...(Array.isArray(required) && { required: required.filter((key) => !names.includes(key)) }),
  };
}

/** A template gives text; an input that the schema declares as something else is sent as that. */
function asDeclared(text: string, type: unknown): unknown {
  const value = type === undefined || [type].flat().includes("string") ? text : displayInput(text);
  return isInexact(value) ? text : value;
}

async function textOf({ headers, bytes }: BoundedResponse): Promise<string> {
  const charset = /charset="?([\w-]+)/i.exec(headers.get("content-type") ?? "")?.[1] ?? "utf-8";
  if (charset.toLowerCase() === "utf-8") return new TextDecoder().decode(bytes);
  const { decodeBuffer } = await import("encoding-sniffer");
  return decodeBuffer(Buffer.from(bytes), { transportLayerEncodingLabel: charset, defaultEncoding: "utf-8" });
}

async function readReply({ expect, risk }: HttpToolSpec, reply: BoundedResponse): Promise<string> {
  const { status, cut } = reply;
  const text = (await textOf(reply)) + (cut ? `\n[The reply was cut off at ${MAX_REPLY_BYTES / MIB} MiB.]` : "");
  // The server may have failed after it did the work. Being idempotent is no help: the model's next try would have a new key.
  if (status >= 500 && risk !== "read_only") {
    throw new HoldfastError("outcome_unknown", `The server answered ${status}. ${UNKNOWN_OUTCOME}\n${text}`);
  }
  if (status < 200 || status > 299) throw new HoldfastError("tool_failed", `The server answered ${status}.\n${text}`);
  if (expect && !contains(displayInput(text), expect)) {
    throw new HoldfastError(
      "tool_failed",
      `The server answered ${status}, but without ${JSON.stringify(expect)}.\n${text}`,
    );
  }
  return text.trim() === "" ? `The server answered ${status}, with no text.` : text;
}

function contains(seen: unknown, expected: unknown): boolean {
  if (!isJsonObject(expected)) return isDeepStrictEqual(seen, expected);
  return isJsonObject(seen) && Object.entries(expected).every(([key, value]) => contains(seen[key], value));
}
