import { HoldfastError } from "../contract/errors.ts";
import { quote, suggest } from "./report.ts";
import { secretNotSet } from "./secret-names.ts";

export interface TemplateScope {
  trigger?: unknown;
  /** With lower-case names. */
  headers?: Record<string, string>;
  session?: string | null;
  /** The mail that started the run, with its thread's ids. Only `send_email` reads it, and a payload cannot forge it. */
  mail?: { from: string; subject: string; ids: string[] };
}

const ROOTS = ["trigger", "headers", "session"];
const EXPRESSION = /\{\{([^{}]*)\}\}/g;
const DOTTED_PATH = /^[^\s.|"'[\]()]+(\.[^\s.|"'[\]()]+)*$/;
const CREDENTIAL_HEADER =
  /authorization|authentication|\bauth\b|cookie|token|secret|signature|passw|credential|jwt|(?<!idempotency-)key\b/i;
const SECRET = /\$\{secrets\.([A-Za-z_][A-Za-z0-9_]{0,127})\}/g;

/** Follows own properties only, so that a path never reaches a prototype. */
export function valueAt(root: unknown, dottedPath: string): unknown {
  let value = root;
  for (const key of dottedPath.split(".")) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

function alternatives(expression: string): string[] {
  return expression.split("||").map((path) => standardPath(path.trim()));
}

/** A header's name may be written in any letter case. */
export const standardPath = (path: string): string => (path.startsWith("headers.") ? path.toLowerCase() : path);

/** Every path that a template may read. */
export function templatePaths(template: string): string[] {
  return [...template.matchAll(EXPRESSION)].flatMap(([, expression = ""]) => alternatives(expression));
}

/** One pass, so a value that looks like a template stays text. Null and the empty string count as missing. */
export function renderTemplate(template: string, scope: object, { required }: { required: boolean }): string {
  return template.replace(EXPRESSION, (written, expression: string) => {
    const value = alternatives(expression)
      .map((path) => valueAt(scope, path))
      .find((found) => found !== undefined && found !== null && found !== "");
    if (value !== undefined) return typeof value === "string" ? value : JSON.stringify(value);
    if (!required) return "";
    throw new HoldfastError("invalid_request", `${quote(written)} has no value in this run; start the run with one`);
  });
}

export function templateProblem(template: string): string | undefined {
  if (/\{\s*secrets?\./i.test(template)) return "a secret works only in `url` and `headers`";
  if (/\{\{|\{\s*(trigger|headers|session)\b/.test(template.replace(EXPRESSION, ""))) {
    return "its braces do not pair up; write `{{trigger.field}}`";
  }
  return templatePaths(template)
    .map(templatePathProblem)
    .find((problem) => problem !== undefined);
}

export function templatePathProblem(path: string): string | undefined {
  const [root = "", ...rest] = path.split(".");
  if (!DOTTED_PATH.test(path)) return `${quote(path)} is not a dotted path; write \`{{trigger.a.b || session}}\``;
  if (!ROOTS.includes(root)) return `a template cannot see ${quote(root)}; ${suggest(root, ROOTS)}`;
  if (root === "session" && rest.length > 0) return "`session` is a name and has no fields; write `{{session}}`";
  if (root === "headers" && isCredentialHeader(rest.join(".")))
    return `${quote(path)} may hold a credential, so templates never see it; use another header`;
  return undefined;
}

export const isCredentialHeader = (name: string): boolean => CREDENTIAL_HEADER.test(name);

export function secretNames(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(SECRET), ([, name = ""]) => name))];
}

/** Only for text from the agent's own configuration, never for text from a model or a payload. */
export function fillSecrets(text: string, values: ReadonlyMap<string, string>): string {
  return text.replace(SECRET, (_, name: string) => {
    const value = values.get(name);
    if (value !== undefined) return value;
    throw secretNotSet(name);
  });
}

/** Replaces each secret with a placeholder, so that the text can be checked without their values. */
export function maskSecrets(text: string, placeholder: string): string {
  return text.replace(SECRET, () => placeholder);
}

export function secretProblem(text: string): string | undefined {
  if (!/\$\{|[${(]\s*secrets?[.:]/i.test(maskSecrets(text, ""))) return undefined;
  return "write a secret as `${secrets.NAME}`, with a name of letters, digits and _";
}
