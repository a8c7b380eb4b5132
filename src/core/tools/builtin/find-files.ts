import { isUtf8 } from "node:buffer";
import { pMapIterable } from "p-map";
import type { RE2JS } from "re2js";
import * as z from "zod";
import type { FileEntry } from "../../../contract/agents.ts";
import { HoldfastError, messageOf } from "../../../contract/errors.ts";
import { CONNECTION_LIMIT, MIB } from "../../../contract/limits.ts";
import type { JsonObject } from "../../../models/types.ts";
import { defineTool } from "../define-tool.ts";
import { isReadRestricted, LINE, normalizePath } from "../files.ts";

const MAX_FILES = 500;
const MAX_BYTES = 12 * MIB;
/** At worst, matching takes a step for each byte and each state of the pattern. A large pattern gets fewer bytes. */
const MAX_STEPS = 400 * MIB;
const MAX_MATCHES = 50;
const EXCERPT_CHARS = 240;

const Selection = z.strictObject({
  prefix: z.string().default("").describe("Only paths that start with this, like workspace/"),
  after: z.string().optional().describe("To go on from an earlier call: only paths that sort after this one"),
});

const withPlainPrefix = (input: JsonObject): JsonObject => ({
  ...input,
  prefix: normalizePath(String(input.prefix ?? "")),
});

const FILES_SHOWN = 200;

export const listFiles = defineTool({
  name: "list_files",
  description: "Lists the files in your folder, at any depth, with their sizes.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  input: Selection,
  resolve: withPlainPrefix,
  run({ prefix, after }, { files: { tree } }) {
    const files = tree.filesUnder(prefix, { after, limit: FILES_SHOWN + 1 });
    if (files.length === 0) return `[No file's path starts with ${JSON.stringify(prefix)}.]`;
    const shown = files.slice(0, FILES_SHOWN);
    const more =
      files.length > FILES_SHOWN
        ? [`[There are more. Continue with after ${JSON.stringify(shown.at(-1)?.path)}.]`]
        : [];
    return [...shown.map(({ path, size }) => `${path} (${size} bytes)`), ...more].join("\n");
  },
});

export const grepFiles = defineTool({
  name: "grep_files",
  description: "Finds the lines of your text files that match a regular expression. Gives path:line: text.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  input: z.strictObject({
    pattern: z.string().min(1).max(500).describe("RE2 syntax: no lookaround or backreferences"),
    ignore_case: z.boolean().optional(),
    ...Selection.shape,
  }),
  resolve: withPlainPrefix,
  async run({ pattern, ignore_case = false, prefix, after }, context) {
    const { files, signal } = context;
    const regex = await compile(pattern, ignore_case);
    const maxBytes = Math.min(MAX_BYTES, MAX_STEPS / regex.programSize());
    const listed = files.tree.filesUnder(prefix, { after, limit: MAX_FILES + 1 });
    const batch = firstThatFit(listed.slice(0, MAX_FILES), maxBytes);

    async function search({ path, size }: FileEntry): Promise<string[]> {
      signal.throwIfAborted();
      if (isReadRestricted(path, context)) return [];
      if (size > maxBytes) return [`[${path} is too large to search with this pattern.]`];
      const bytes = await files.read(path);
      return bytes && isUtf8(bytes) ? matchesIn(path, new TextDecoder().decode(bytes), regex) : [];
    }

    const lines: string[] = [];
    let searched = 0;
    for await (const found of pMapIterable(batch, search, CONNECTION_LIMIT)) {
      lines.push(...found);
      searched++;
      if (lines.length >= MAX_MATCHES) break;
    }
    if (searched < listed.length)
      lines.push(
        `[There are more files to search. Continue with after ${JSON.stringify(listed[searched - 1]?.path)}.]`,
      );
    return lines.join("\n") || `[Nothing matches in ${searched} files.]`;
  },
});

/** RE2 takes linear time. With JavaScript's own engine, one careless pattern would hang the agent. */
async function compile(pattern: string, ignoreCase: boolean): Promise<RE2JS> {
  const { RE2JS } = await import("re2js");
  try {
    return RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    throw new HoldfastError(
      "invalid_tool_input",
      `pattern: ${messageOf(error)}. Write RE2 syntax, with no lookaround or backreferences.`,
    );
  }
}

/** At least one, so that paging always makes progress. */
function firstThatFit(files: FileEntry[], maxBytes: number): FileEntry[] {
  let total = 0;
  return files.filter(({ size }) => {
    if (size <= maxBytes) total += size;
    return total <= maxBytes;
  });
}

/** Lines are matched whole, and numbered as `read_file` numbers them. */
function matchesIn(path: string, text: string, regex: RE2JS): string[] {
  const found: string[] = [];
  const linesIn = (piece: string) => piece.match(LINE)?.length ?? 0;
  let number = 1;
  for (const [whole] of text.matchAll(/[^\n]+\n?|\n/g)) {
    const line = whole.replace(/\r?\n$/, "");
    if (regex.test(line)) {
      if (found.length === MAX_MATCHES) return [...found, `[${path} has more matches.]`];
      const matcher = regex.matcher(line);
      const start = line.length > EXCERPT_CHARS && matcher.find() ? matcher.start() : 0;
      const from = Math.max(0, start - EXCERPT_CHARS / 4);
      const excerpt = line.slice(from, from + EXCERPT_CHARS).replace(/\p{Surrogate}/gu, "");
      found.push(`${path}:${number + linesIn(whole.slice(0, start + 1)) - 1}: ${excerpt}`);
    }
    number += linesIn(whole);
  }
  return found;
}
