import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { JsonObject } from "../../models/types.ts";
import { toText } from "../files/changes.ts";
import { readOutputAt } from "./output.ts";
import { ruleMatches } from "./rules.ts";
import type { ToolContext } from "./tool.ts";

/** A line, or 2,000 characters of a longer one, so that a file with no line breaks can be paged through too. */
export const LINE = /[^\n]{1,2000}\n?|\n/gu;

export const FilePath = z.string().describe("From the top of your folder, like workspace/plan.md");

export const Selection = z.strictObject({
  prefix: z.string().default("").describe("Only paths that start with this, like workspace/"),
  after: z.string().optional().describe("To go on from an earlier call: only paths that sort after this one"),
});

export const plainPath = (written: string): string => written.replace(/^(\.(\/|$))+/, "");

/** Before the gate, so that a rule sees the path that will be used. */
export const withPlainPath = (input: JsonObject): JsonObject => ({ ...input, path: plainPath(String(input.path)) });
export const withPlainPrefix = (input: JsonObject): JsonObject => ({
  ...input,
  prefix: plainPath(String(input.prefix ?? "")),
});

/** The text of a file, or of a long tool output. */
export async function readText(path: string, { files, blobs, mayReadOutput, heldNotes }: ToolContext): Promise<string> {
  const held = heldNotes?.textOf(path);
  if (held !== undefined) return held;
  const bytes = await files.read(path);
  if (bytes && !isUtf8(bytes)) throw new HoldfastError("tool_failed", `${path} is not UTF-8 text.`);
  const text = bytes ? toText(bytes) : await readOutputAt(blobs, path, mayReadOutput);
  if (text === null) throw noSuchFile(path);
  return text;
}

export const noSuchFile = (path: string) =>
  new HoldfastError(
    "not_found",
    `There is no file ${path}. Paths start at the top of your folder, like memory/INDEX.md.`,
  );

/** Whether a `deny` or `ask` rule keeps `read_file` from this path. Tools that read many files must not bypass it. */
export function isGuarded(path: string, { restrictions }: ToolContext): boolean {
  return restrictions().some(
    (rule) => "path" in rule.when && ruleMatches(rule, "read_file", { path }, { inDoubt: true }),
  );
}
