import { isUtf8 } from "node:buffer";
import { formatPatch, type StructuredPatch, structuredPatch } from "diff";
import { MIB } from "../../contract/limits.ts";
import { toText } from "./changes.ts";

const MAX_DIFF_BYTES = MIB;
/** The work is quadratic in this, and blocks the agent's object. */
const MAX_EDITS = 2000;

/** Returns undefined for binary or large files. A missing file counts as empty. */
export function diffableText(bytes: Uint8Array | null): string | undefined {
  if (bytes === null) return "";
  return bytes.length <= MAX_DIFF_BYTES && isUtf8(bytes) ? toText(bytes) : undefined;
}

/** Texts that have little in common give one hunk that replaces everything. */
function patchOf(path: string, before: string, after: string): StructuredPatch {
  const options = { context: 3, maxEditLength: MAX_EDITS };
  const patch = structuredPatch(path, path, before, after, undefined, undefined, options);
  if (patch) return patch;
  const marked = (text: string, sign: string) =>
    (text ? text.replace(/\n$/, "").split("\n") : []).map((line) => sign + line);
  const [removed, added] = [marked(before, "-"), marked(after, "+")];
  const range = { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length };
  return { ...structuredPatch(path, path, "", ""), hunks: [{ ...range, lines: [...removed, ...added] }] };
}

export const unifiedDiff = (path: string, before: string, after: string): string =>
  before === after ? "" : formatPatch(patchOf(path, before, after)).replace(/^Index: .*\n=+\n/, "");
