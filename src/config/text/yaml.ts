import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  type YAMLMap,
} from "yaml";
import { messageOf } from "../../contract/errors.ts";
import { KIB } from "../../contract/limits.ts";
import { quote } from "../report.ts";

export type KeyPath = readonly PropertyKey[];

export interface Yaml {
  value: unknown;
  /** The line of the key at this path, or of its nearest ancestor that exists. */
  lineOf(path: KeyPath): number;
  /** Keys with no value. They parse as null, but may be unfinished. */
  blanks: KeyPath[];
}

export type YamlResult = ({ ok: true } & Yaml) | { ok: false; line: number; message: string };

const MAX_DEPTH = 32;
/** With aliases expanded, counting each value as its text and two characters more. */
const MAX_EXPANDED_CHARS = 256 * KIB;

/** Parses one YAML 1.2 document as plain data. Rejects input that could hide a key or exhaust the parser. */
export function parseYaml(text: string, firstLine = 1): YamlResult {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => Math.max(lineCounter.linePos(offset).line, 1) + firstLine - 1;
  const reader = createReader();
  try {
    // Duplicate keys are found by the reader, as the library's own check takes quadratic time.
    const options = { lineCounter, schema: "core", resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };
    const document = parseDocument(text, options);
    const [problem] = [...document.errors, ...document.warnings];
    const fence = problem ? text.search(/^```/m) : -1;
    if (fence !== -1)
      return { ok: false, line: lineAt(fence), message: "This is a Markdown fence; remove the lines of backticks" };
    if (problem) return { ok: false, line: lineAt(problem.pos[0]), message: explain(problem) };
    const value = reader.read(document.contents, []);
    return { ok: true, value, blanks: reader.blanks, lineOf: (path) => lineAt(offsetOf(document.contents, path)) };
  } catch (error) {
    const message = error instanceof RangeError ? TOO_DEEP : messageOf(error);
    return { ok: false, line: lineAt(reader.offset()), message };
  }
}

const TOO_DEEP = `It is nested more than ${MAX_DEPTH} deep; flatten it`;

function explain({ code, message }: { code: string; message: string }): string {
  if (code === "RESOURCE_EXHAUSTION") return TOO_DEEP;
  if (code === "MULTIPLE_DOCS") return "A second YAML document starts here; remove the `---`";
  if (code === "TAB_AS_INDENT") return "YAML cannot be indented with tabs; use spaces";
  return `${message.slice(0, 200)}; check the indentation, and quote text that has \`: \` or starts with a symbol`;
}

/** Avoids a linear search of a large mapping when looking up a key's line. */
const pairsByKey = new WeakMap<YAMLMap, Map<string, Pair>>();

function createReader() {
  const anchors = new Map<string, Node>();
  const blanks: KeyPath[] = [];
  let chars = 0;
  let offset = 0;

  function read(node: unknown, path: KeyPath): unknown {
    if (!isNode(node)) return null;
    offset = node.range?.[0] ?? offset;
    chars += 2 + (isScalar(node) ? String(node.value).length : 0);
    if (path.length > MAX_DEPTH) throw new Error(TOO_DEEP);
    if (chars > MAX_EXPANDED_CHARS) throw new Error("Its aliases expand past 256 KiB; use fewer of them");
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) throw new Error(`${quote(`*${node.source}`)} reads as an alias with no anchor; put it in quotes`);
      return read(target, path);
    }
    // An anchor that is met again through an alias must not displace a later one of the same name.
    if (node.anchor && (anchors.get(node.anchor)?.range?.[0] ?? -1) < offset) anchors.set(node.anchor, node);
    if (isSeq(node)) return node.items.map((item, index) => read(item, [...path, index]));
    return isMap(node) ? readMap(node, path) : node.value;
  }

  function readMap(node: YAMLMap, path: KeyPath): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    const pairs = new Map<string, Pair>();
    for (const pair of node.items) {
      const { key, value } = pair;
      const name = String(read(key, path));
      if (!isScalar(key)) throw new Error("A key must be plain text; put quotes around a value that starts with `{`");
      if (name === "__proto__") throw new Error("`__proto__` cannot be a key; rename it");
      if (entries.has(name)) throw new Error(`${quote(name)} is written twice; keep one`);
      if (!isNode(value) || (isScalar(value) && value.value === null && !value.source)) blanks.push([...path, name]);
      entries.set(name, read(value, [...path, name]));
      pairs.set(name, pair);
    }
    pairsByKey.set(node, pairs);
    return Object.fromEntries(entries);
  }

  return { read, blanks, offset: () => offset };
}

function offsetOf(node: unknown, [step, ...rest]: KeyPath, nearest = 0): number {
  if (isSeq(node) && typeof step === "number") {
    const item = node.items[step];
    return offsetOf(item, rest, (isNode(item) ? item.range?.[0] : undefined) ?? nearest);
  }
  const pair = isMap(node) ? pairsByKey.get(node)?.get(String(step)) : undefined;
  return pair && isScalar(pair.key) ? offsetOf(pair.value, rest, pair.key.range?.[0] ?? nearest) : nearest;
}
