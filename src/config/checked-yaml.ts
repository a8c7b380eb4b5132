import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import type { JsonObject } from "../models/types.ts";
import { closest, MAX_DIAGNOSTICS, quote, type Report, type SourceLocation, suggest } from "./report.ts";
import { keysAt } from "./schema-walk.ts";
import { type KeyPath, parseYaml, type Yaml } from "./text/yaml.ts";

export interface YamlFile extends Yaml {
  at(...path: KeyPath): SourceLocation;
}

/** A placeholder for any entry's name, used when searching for where a key belongs. */
const ANY_NAME = "NAME";
const MAX_SEARCH_DEPTH = 2;

export function readYaml({ path, text }: { path: string; text: string }, report: Report, firstLine = 1) {
  // No-break spaces come with text copied from a web page, and the error that they cause is invisible in an editor.
  const hidden = text.split("\n").findIndex((line) => /^ *(- )?([\w-]+:|-)?\u00a0/.test(line));
  if (hidden !== -1)
    report.warn(
      { path, line: firstLine + hidden },
      "This line has a no-break space, which YAML reads as a letter; type a plain space",
    );

  const parsed = parseYaml(text, firstLine);
  if (parsed.ok) return { ...parsed, at: (...keys) => ({ path, line: parsed.lineOf(keys) }) } satisfies YamlFile;
  report.error({ path, line: parsed.line }, `This is not valid YAML. ${parsed.message}`);
  return undefined;
}

/** Validates a file against a schema, and reports each error with its line and a fix. */
export function checkYaml<Value>(file: YamlFile, schema: z.ZodType<Value>, report: Report): Value | undefined {
  for (const path of file.blanks) {
    report.error(file.at(...path), `${nameOf(path)} has no value; write one, or remove the key`);
  }
  const result = schema.safeParse(file.value ?? {}, { reportInput: true });
  if (result.success) return file.blanks.length === 0 ? result.data : undefined;

  const shape = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const blanks = new Set(file.blanks.map((path) => path.join(".")));
  for (const issue of result.error.issues.flatMap(innermostIssues).slice(0, MAX_DIAGNOSTICS)) {
    if (issue.code !== "unrecognized_keys") {
      if (!blanks.has(issue.path.join("."))) report.error(file.at(...issue.path), describe(issue));
      continue;
    }
    for (const key of issue.keys.slice(0, 20)) {
      report.error(file.at(...issue.path, key), `Unknown key ${quote(key)}; ${remedyFor(key, issue.path, shape)}`);
    }
  }
  return undefined;
}

/** For a union, the most useful issues are those of the branch whose type the value has. */
function innermostIssues(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const branch = issue.errors.find((issues) => issues.some(({ code, path }) => code !== "invalid_type" || path.length));
  return branch?.flatMap((inner) => innermostIssues({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function describe(issue: z.core.$ZodIssue): string {
  const name = nameOf(issue.path);
  if (issue.code === "invalid_type" && issue.input === undefined) return `${name} is missing; add it`;
  if (issue.code === "invalid_key") return `${name}: ${issue.issues[0]?.message}`;
  if (issue.code === "invalid_value") {
    const written = typeof issue.input === "string" ? issue.input : String(JSON.stringify(issue.input));
    return `${name} cannot be ${quote(written)}; ${suggest(written, issue.values.map(String))}`;
  }
  if (issue.code === "invalid_type" && issue.message.startsWith("Invalid input")) {
    return `${name} must be ${EXPECTED[issue.expected] ?? issue.expected}`;
  }
  return `${name}: ${issue.message}`;
}

const EXPECTED: Record<string, string> = {
  string: "text; put it in quotes",
  number: "a plain number, such as 50 or 0.5",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, such as [a, b]",
  object: "a mapping; write lines of `key: value`",
  record: "a mapping; write lines of `key: value`",
};

function nameOf(path: KeyPath): string {
  return path.length === 0 ? "The file" : quote(toDotPath(path));
}

function remedyFor(key: string, parent: KeyPath, shape: JsonObject): string {
  const siblings = keysAt(shape, parent);
  const locations = keyLocations(shape, []);
  const allKeys = locations.map((location) => location.key);
  const suggestion = allKeys.includes(key) ? key : closest(key, [...siblings, ...allKeys]);
  const location = locations.find((other) => other.key === suggestion);
  if (!location || siblings.includes(location.key)) return suggest(key, siblings);
  const where = location.parent.length === 0 ? "at the top level" : `under ${quote(location.parent.join("."))}`;
  return `did you mean ${quote(location.key)} ${where}? Check the indentation`;
}

/** Each key of a schema with its parent keys, shallowest first. */
function keyLocations(shape: JsonObject, parent: string[]): { key: string; parent: string[] }[] {
  const keys = keysAt(shape, parent);
  const below = parent.length < MAX_SEARCH_DEPTH ? (keys.length > 0 ? keys : [ANY_NAME]) : [];
  return [...keys.map((key) => ({ key, parent })), ...below.flatMap((key) => keyLocations(shape, [...parent, key]))];
}
