import * as z from "zod";
import type { JsonObject } from "../../../models/types.ts";
import { defineTool } from "../define-tool.ts";
import { LINE, normalizePath, readText } from "../files.ts";
import { MAX_OUTPUT_CHARS } from "../output.ts";
import type { ToolContext } from "../tool.ts";

/** Leaves room for the notice, so that a page is never itself too long for the model. */
const PAGE_CHARS = MAX_OUTPUT_CHARS - 200;

export const readFile = defineTool({
  name: "read_file",
  description: "Reads a text file in your folder, such as a note in memory/ or a page in wiki/.",
  risk: "read_only",
  writes: "nothing",
  offered: "byDefault",
  input: z.strictObject({
    path: z.string().describe("From the top of your folder, like memory/INDEX.md"),
    offset: z.int().min(0).optional().describe("The line to start at, counting from 1"),
    limit: z.int().min(1).optional().describe("How many lines to read"),
  }),
  resolve: resolvePath,
  run: async ({ path, offset = 1, limit = Infinity }, context) =>
    page(await readText(path, context), Math.max(1, offset), limit),
});

/** Before the policy is applied, so that a rule sees the file that will be read. The indexes name notes and pages without their folder. */
function resolvePath(input: JsonObject, { files: { tree } }: ToolContext): JsonObject {
  const path = normalizePath(String(input.path));
  return { ...input, path: [path, `memory/${path}`, `wiki/${path}`].find((found) => tree.file(found)) ?? path };
}

function page(text: string, first: number, limit: number): string {
  let number = 0;
  let shown = "";
  for (const [line] of text.matchAll(LINE)) {
    if (++number < first) continue;
    if (number - first >= limit || shown.length + line.length > PAGE_CHARS)
      return `${shown}\n[There is more. Continue with offset ${number}.]`;
    shown += line;
  }
  return shown || (text === "" ? "[The file is empty.]" : `[The file has only ${number} lines.]`);
}
