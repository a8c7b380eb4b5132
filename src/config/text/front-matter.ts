import { parseDocument, stringify } from "yaml";
import { isJsonObject } from "../../contract/json.ts";
import { KIB } from "../../contract/limits.ts";
import { lineEndingOf, normalizeText } from "./lines.ts";
import { type KeyPath, parseYaml } from "./yaml.ts";

export interface FrontMatter {
  /** If the front matter is broken, the keys that could be read individually. */
  fields: Record<string, unknown>;
  body: string;
  problem?: { line: number; message: string };
  lineOf(...path: KeyPath): number;
}

/** Real front matter is far smaller, and one commit may hold 2,000 notes to parse. */
const MAX_FRONT_MATTER_CHARS = 16 * KIB;

const OPENER = /^\s*---[\t\p{Zs}]*\n/u;
const CLOSER = /^(?:---|\.\.\.)[\t\p{Zs}]*(?:\n|$)/mu;
const TOP_LEVEL_KEY = /^["']?([\w-]+)["']?[ \t]*:/;

/** What comes before a line's value: its indentation, a list's dash, a key. */
const VALUE_PREFIX = /^[\s-]*(?:["']?[\w-]+["']?\s*:(?:\s+|$))?/;
const NON_ASCII_SPACE = /(?! )\p{Zs}/gu;

/**
 * Text from a web page or a word processor has no-break spaces, which YAML treats as letters: `pinned` would become
 * another key, and `null` a file name. They are replaced around a value, and kept inside one.
 */
function withPlainSpaces(yaml: string): string {
  const plain = (text: string) => text.replace(NON_ASCII_SPACE, " ");
  if (plain(yaml) === yaml) return yaml;
  return yaml.replace(/.+/g, (line) => {
    const start = VALUE_PREFIX.exec(line)?.[0].length ?? 0;
    const end = Math.max(start, line.trimEnd().length);
    return plain(line.slice(0, start)) + line.slice(start, end) + plain(line.slice(end));
  });
}

function split(text: string): { yaml?: string; firstLine: number; body: string; unclosed?: true } {
  const opener = OPENER.exec(text)?.[0];
  if (opener === undefined) return { firstLine: 1, body: text };
  const rest = text.slice(opener.length);
  const firstLine = opener.split("\n").length;
  const closer = CLOSER.exec(rest);
  if (!closer || closer.index > MAX_FRONT_MATTER_CHARS) return { firstLine, body: text, unclosed: true };
  const yaml = withPlainSpaces(rest.slice(0, closer.index));
  return { yaml, firstLine, body: rest.slice(closer.index + closer[0].length) };
}

export function readFrontMatter(file: string): FrontMatter {
  const { yaml, firstLine, body, unclosed } = split(normalizeText(file));
  const broken = (fields: Record<string, unknown>, line: number, message: string): FrontMatter => ({
    fields,
    body,
    problem: { line, message },
    lineOf: () => line,
  });
  if (unclosed) {
    const [head = ""] = body.slice(0, MAX_FRONT_MATTER_CHARS).trimStart().split("\n\n", 1);
    return broken(
      recover(withPlainSpaces(head)),
      firstLine - 1,
      "It is not closed within 16 KiB; end it with a line of `---`",
    );
  }
  if (yaml === undefined) return { fields: {}, body, lineOf: () => 1 };
  const parsed = parseYaml(yaml, firstLine);
  if (!parsed.ok) return broken(recover(yaml), parsed.line, parsed.message);
  const fields = parsed.value ?? {};
  if (!isJsonObject(fields))
    return broken(recover(yaml), firstLine, "It is not a mapping; write lines of `key: value`");
  return { fields, body, lineOf: (...path) => parsed.lineOf(path) };
}

/** Each top-level key's line, with the indented lines and list items that follow it. */
function entriesOf(yaml: string): string[] {
  return yaml.split(/(?<=\n)(?=[^\s-])/).filter((entry) => entry !== "");
}

/** Reads each key separately, so that a bad line affects no other. That line's value is read as plain text. */
function recover(yaml: string): Record<string, unknown> {
  return Object.fromEntries(
    entriesOf(yaml).flatMap((entry) => {
      const [label, key] = TOP_LEVEL_KEY.exec(entry) ?? [];
      if (label === undefined || key === undefined) return [];
      const parsed = parseYaml(entry);
      return [[key, parsed.ok && isJsonObject(parsed.value) ? parsed.value[key] : entry.slice(label.length).trim()]];
    }),
  );
}

/** Sets these keys, and the body if given. Other keys, comments and broken lines stay as they were written. */
export function editFrontMatter(file: string, changes: Record<string, unknown>, body?: string): string {
  const parts = split(normalizeText(file));
  const { fields } = readFrontMatter(file);
  const keyOf = (entry: string) => TOP_LEVEL_KEY.exec(entry)?.[1];
  let entries = entriesOf(parts.yaml ?? "");
  // JSON, or a mapping indented as a whole, has no lines to edit one by one.
  if (Object.keys(fields).length > 0 && !entries.some(keyOf)) {
    entries = Object.entries(fields).map(([key, value]) => entryFor(key, value));
  }
  for (const [key, value] of Object.entries(changes)) {
    const entry = entryFor(key, value);
    const isWritten = entries.some((old) => keyOf(old) === key);
    entries = isWritten ? entries.map((old) => (keyOf(old) === key ? entry : old)) : [...entries, entry];
  }
  const text = `---\n${entries.join("")}---\n${body === undefined ? parts.body : `\n${body}\n`}`;
  return text.replaceAll("\n", lineEndingOf(file));
}

/** Sets values deep in front matter that is not broken, and edits the body. Comments and other keys stay. */
export function setInFrontMatter(
  file: string,
  values: { path: KeyPath; value: unknown }[],
  editBody: (body: string) => string,
): string {
  const { yaml = "", body } = split(normalizeText(file));
  const document = parseDocument(yaml);
  for (const { path, value } of values) document.setIn(path, value);
  return `---\n${document.toString({ lineWidth: 0 })}---\n${editBody(body)}`.replaceAll("\n", lineEndingOf(file));
}

/** Other tools read notes as YAML 1.1, where a date is unquoted and the word `no` needs quotes. */
function entryFor(key: string, value: unknown): string {
  const isDate = ["captured", "last_seen", "expires_at"].includes(key) && /^\d{4}-\d\d-\d\d$/.test(String(value));
  return stringify({ [key]: value }, { lineWidth: 0, blockQuote: false, compat: isDate ? null : "yaml-1.1" });
}
