import { isDeepStrictEqual } from "node:util";
import { HoldfastError } from "../contract/errors.ts";
import { MIB } from "../contract/limits.ts";
import { isJsonObject } from "../models/tidy.ts";
import type { JsonObject } from "../models/types.ts";
import type { HttpToolSpec } from "../spec/agent-spec.ts";
import { fillSecrets, renderTemplate, valueAt } from "../spec/templates.ts";
import { toText } from "../vault/changes.ts";
import { type Fetched, fetchBounded, MAX_REPLY_BYTES, type OutboundRequest } from "./fetch.ts";
import { shownInput } from "./input.ts";
import { UNKNOWN_OUTCOME } from "./pipeline.ts";
import { readSecrets, type SecretValues } from "./secrets.ts";
import type { Tool } from "./tool.ts";

/** `${secrets.NAME}` or `{input}`. Filling both in one pass means that neither's value is read as the other. */
const URL_BLANK = /\$\{secrets\.\w+\}|\{([^{}]+)\}/g;

/** A proxy gave up on the server behind it, which may have gone on with the work. */
const GATEWAY_STATUSES = [502, 504, 524];

/** An entry of `http_tools`. */
export function httpTool(name: string, spec: HttpToolSpec): Tool {
  const { description, risk, idempotent } = spec;
  return {
    name,
    description,
    risk,
    idempotent,
    definition: spec,
    maxCalls: spec.max_calls,
    inputSchema: withoutProperties(spec.input_schema, Object.keys(spec.bind)),
    resolve(input, { scope }) {
      const bound = Object.entries(spec.bind).map(([key, template]) => {
        const text = renderTemplate(template, scope, { required: true });
        return [key, asDeclared(text, valueAt(spec.input_schema, `properties.${key}.type`))];
      });
      return { ...input, ...Object.fromEntries(bound) };
    },
    async run(input, context) {
      const request = buildRequest(spec, input, await readSecrets(context.spec, context.readSecret));
      request.headers.set("idempotency-key", context.key);
      return readReply(spec, await fetchBounded(request, { ...context, timeoutS: spec.timeout_s }));
    },
  };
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
const asDeclared = (text: string, type: unknown): unknown =>
  type === undefined || type === "string" ? text : shownInput(text);

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

function buildRequest(
  { method, url: template, headers: written }: HttpToolSpec,
  input: JsonObject,
  secrets: SecretValues,
): OutboundRequest {
  const inPath = new Set<string>();
  const address = template.replace(URL_BLANK, (blank, name: string | undefined, offset: number) => {
    if (name === undefined) {
      const value = fillSecrets(blank, secrets).trim();
      return template.lastIndexOf("?", offset) === -1 ? value : encodeURIComponent(value);
    }
    inPath.add(name);
    return urlPart(name, input[name]);
  });
  const url = URL.parse(address);
  if (!url) throw new HoldfastError("tool_failed", "The tool's URL is not valid once its secrets are filled in.");

  const headers = toHeaders(Object.entries(written).map(([name, value]) => [name, fillSecrets(value, secrets)]));
  const rest = Object.entries(input).filter(([name]) => !inPath.has(name));
  if (method === "GET") {
    // What the owner wrote in the URL is not the model's to override.
    for (const [name, value] of rest.filter(([name]) => !url.searchParams.has(name))) {
      for (const item of [value].flat()) if (item !== null) url.searchParams.append(name, asText(item));
    }
    return { url, method, headers };
  }
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return { url, method, headers, body: JSON.stringify(Object.fromEntries(rest)) };
}

function urlPart(name: string, value: unknown): string {
  const text = value === undefined || value === null ? "" : asText(value);
  // No encoding keeps a URL parser from reading `..` as the way to another route.
  if (/^\.{0,2}$/.test(text))
    throw new HoldfastError(
      "invalid_tool_input",
      `${name} is part of the URL, so it cannot be missing, empty, "." or "..".`,
    );
  return encodeURIComponent(text.toWellFormed());
}

function toHeaders(entries: [string, string][]): Headers {
  try {
    return new Headers(entries);
  } catch {
    throw new HoldfastError("tool_failed", "A secret in the tool's headers has a character that a header cannot hold.");
  }
}

function readReply({ expect, risk, idempotent }: HttpToolSpec, { status, bytes, cut }: Fetched): string {
  const text = toText(bytes) + (cut ? `\n[The reply was cut off at ${MAX_REPLY_BYTES / MIB} MiB.]` : "");
  if (GATEWAY_STATUSES.includes(status) && risk !== "read_only" && !idempotent) {
    throw new HoldfastError("outcome_unknown", `A gateway answered ${status}. ${UNKNOWN_OUTCOME}\n${text}`);
  }
  if (status < 200 || status > 299) throw new HoldfastError("tool_failed", `The server answered ${status}.\n${text}`);
  if (expect && !contains(shownInput(text), expect)) {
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
