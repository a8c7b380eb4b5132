import pMap from "p-map";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT, MIB } from "../../contract/limits.ts";
import { defineTool, isReadRestricted, normalizePath, readText, type ToolContext } from "../../core/index.ts";
import type { Evaluated, Program } from "./quickjs.ts";

const MAX_FILES = 500;
const MAX_BYTES = 10 * MIB;

export const runCode = defineTool({
  name: "run_code",
  description:
    "Runs JavaScript in a sandbox, and gives what it logs and the value of its last expression. " +
    "It has a few seconds, and no network, modules, timers or Intl. Nothing is kept between calls.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  input: z.strictObject({
    code: z.string(),
    files: z
      .array(z.string())
      .max(MAX_FILES)
      .optional()
      .describe("Text files of yours, or folders ending in /. The code reads each as files[path]"),
  }),
  async run({ code, files = [] }, context) {
    const { value, printed } = await evaluate({ code, files: await readAll(files, context) });
    if (value === undefined) return printed || "[The code ended with no value, and logged nothing.]";
    return printed + (typeof value === "string" && value !== "" ? value : JSON.stringify(value));
  },
});

/** Files are read up front, so that the code never waits and only one sandbox holds memory at a time. */
async function readAll(named: string[], context: ToolContext): Promise<Record<string, string>> {
  const { tree } = context.files;
  const under = (folder: string) => tree.filesUnder(folder, { limit: MAX_FILES + 1 }).map(({ path }) => path);
  const paths = new Set(
    named.flatMap((path) => (path.endsWith("/") ? under(normalizePath(path)) : normalizePath(path))),
  );
  const message = `The code can be given at most ${MAX_FILES} files and ${MAX_BYTES / MIB} MiB. Name fewer.`;
  const tooLarge = () => new HoldfastError("too_large", message);
  if (paths.size > MAX_FILES) throw tooLarge();

  let bytes = 0;
  const read = async (path: string) => {
    if (isReadRestricted(path, context))
      throw new HoldfastError("denied", `A rule guards ${path}, so code cannot read it.`);
    if ((tree.file(path)?.size ?? 0) > MAX_BYTES) throw tooLarge();
    const text = await readText(path, context);
    bytes += Buffer.byteLength(text);
    if (bytes > MAX_BYTES) throw tooLarge();
    return [path, text.replace(/^\uFEFF/, "")];
  };
  return Object.fromEntries(await pMap(paths, read, CONNECTION_LIMIT));
}

/**
 * Runs JavaScript that can access only its `globals` and `files`. Returns the awaited value of its last expression, as
 * JSON data. Throws `tool_failed` if the code throws or exceeds a limit.
 */
export async function evaluate(program: Program): Promise<Evaluated> {
  const [{ runProgram }, { default: wasm }] = await Promise.all([import("./quickjs.ts"), import("./quickjs.wasm")]);
  return runProgram(program, wasm);
}
