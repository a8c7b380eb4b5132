import type { HttpToolSpec } from "../../config/keys/http-tools.ts";
import { fillSecrets } from "../../config/templates.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { JsonObject } from "../../models/types.ts";
import { type OutboundRequest, USER_AGENT } from "./fetch.ts";
import type { SecretValues } from "./secrets.ts";

/** `${secrets.NAME}` or `{input}`. Filling both in one pass means that neither's value is read as the other. */
const URL_PLACEHOLDER = /\$\{secrets\.\w+\}|\{([^{}]+)\}/g;

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** The request that an entry of agent.yaml describes, with its secrets and one input filled in. */
export function buildRequest(
  { method, url: template, headers: written }: Pick<HttpToolSpec, "method" | "url" | "headers">,
  input: JsonObject,
  secrets: SecretValues,
): OutboundRequest {
  const inPath = new Set<string>();
  const address = template.replace(URL_PLACEHOLDER, (placeholder, name: string | undefined, offset: number) => {
    if (name === undefined) {
      const value = fillSecrets(placeholder, secrets).trim();
      return template.lastIndexOf("?", offset) === -1 ? value : encodeURIComponent(value);
    }
    inPath.add(name);
    return urlPart(name, input[name]);
  });
  const url = URL.parse(address);
  if (!url) throw new HoldfastError("tool_failed", "The tool's URL is not valid once its secrets are filled in.");

  const headers = toHeaders(Object.entries(written).map(([name, value]) => [name, fillSecrets(value, secrets)]));
  if (!headers.has("user-agent")) headers.set("user-agent", USER_AGENT);
  const rest = Object.entries(input).filter(([name]) => !inPath.has(name));
  if (method === "GET") {
    // What the owner wrote in the URL cannot be overridden by the model.
    for (const pair of toPairs(rest.filter(([name]) => !url.searchParams.has(name)))) url.searchParams.append(...pair);
    return { url, method, headers };
  }
  if (method === "DELETE" && rest.length === 0) return { url, method, headers };
  if (/^application\/x-www-form-urlencoded/i.test(headers.get("content-type") ?? ""))
    return { url, method, headers, body: new URLSearchParams(toPairs(rest)).toString() };
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return { url, method, headers, body: JSON.stringify(Object.fromEntries(rest)) };
}

/** For a query or a form: a list repeats its name, and null is left out. */
function toPairs(entries: [string, unknown][]): [string, string][] {
  return entries.flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((item) => item !== null)
      .map((item): [string, string] => [name, asText(item)]),
  );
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
