import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import { LIMITS, MIB } from "../../../contract/limits.ts";
import type { JsonObject } from "../../../models/types.ts";
import { defineTool } from "../define-tool.ts";
import { checkWritable, commitAsRun, normalizePath, noSuchFile, readText } from "../files.ts";
import type { ToolContext } from "../tool.ts";

const VERSIONS_CHECKED = 100;

const FilePath = z.string().describe("From the top of your folder, like workspace/plan.md");

/** Before the policy is applied, so that a rule sees the path that will be used. */
const withPlainPath = (input: JsonObject): JsonObject => ({ ...input, path: normalizePath(String(input.path)) });

export const writeFile = defineTool({
  name: "write_file",
  description: "Creates a text file in your folder, or replaces all of it.",
  risk: "reversible_write",
  writes: "files",
  offered: "byDefault",
  input: z.strictObject({ path: FilePath, content: z.string() }),
  resolve: withPlainPath,
  async run({ path, content }, context) {
    const edit = async () => {
      if (context.spec.write_paths.includes(`${path}/`))
        throw new HoldfastError("tool_failed", `${path} is a folder. Name a file in it.`);
      checkUnchangedSinceRead(path, context);
      return content.toWellFormed();
    };
    await commitFile({ path, message: `Write ${path}`, edit }, context);
    return `Wrote ${path}.`;
  },
});

/** What the model writes is based on what it read, and would undo whatever others have written since. */
function checkUnchangedSinceRead(path: string, { files: { tree }, runId, readAt }: ToolContext): void {
  const seenAt = readAt(path);
  if (seenAt === undefined) return;
  const { items } = tree.listVersions({ path, limit: VERSIONS_CHECKED });
  const other = items.find(({ run_id, created_at }) => run_id !== runId && Date.parse(created_at) >= seenAt);
  // A file that is gone cannot be read again.
  if (other && tree.file(path))
    throw new HoldfastError("conflict", `${path} has changed since you read it. Read it again, then write.`);
}

/** Changes one file for a file tool. Notes are excluded: only a capture validates them and updates the index. */
async function commitFile(
  { path, message, edit }: { path: string; message: string; edit(): Promise<string | null> },
  context: ToolContext,
): Promise<void> {
  checkWritable(path, context);
  if (/^memory(\/|$)/i.test(path))
    throw new HoldfastError(
      "write_path_violation",
      `${path} cannot be written: only atomic_capture writes in memory/.`,
    );
  await commitAsRun(async () => ({ [path]: await edit() }), context, { message });
}

const Edit = z.strictObject({
  path: FilePath,
  old_text: z.string().min(1).describe("Exactly as it is in the file, with enough around it to be found only once"),
  new_text: z.string(),
  replace_all: z.boolean().optional().describe("Replace it wherever it is found"),
});

export const editFile = defineTool({
  name: "edit_file",
  description: "Replaces a piece of a text file in your folder, and leaves the rest as it is.",
  risk: "reversible_write",
  writes: "files",
  offered: "ifListed",
  input: Edit,
  resolve: withPlainPath,
  async run(input, context) {
    const { path } = input;
    const edit = async () => applyEdit(await readText(path, context), input);
    await commitFile({ path, message: `Edit ${path}`, edit }, context);
    return `Edited ${path}.`;
  },
});

function applyEdit(text: string, { path, old_text, new_text, replace_all }: z.infer<typeof Edit>): string {
  // Models write \n whatever the file has.
  const usesCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const inFileStyle = (piece: string) => (usesCrlf ? piece.replace(/\r?\n/g, "\r\n") : piece);
  const pieces = text.split(inFileStyle(old_text));
  const found = pieces.length - 1;

  if (found === 0)
    throw new HoldfastError("tool_failed", `old_text is not in ${path}. Read the file, and copy the text exactly.`);
  if (found > 1 && !replace_all)
    throw new HoldfastError(
      "tool_failed",
      `old_text is in ${path} ${found} times. Give more of the text around it, or set replace_all.`,
    );
  if (text.length + found * (new_text.length - old_text.length) > LIMITS.commitBytes)
    throw new HoldfastError("too_large", `${path} would be larger than ${LIMITS.commitBytes / MIB} MiB.`);
  return pieces.join(inFileStyle(new_text)).toWellFormed();
}

export const deleteFile = defineTool({
  name: "delete_file",
  description: "Deletes one file from your folder.",
  // It can be undone, but only by someone who notices. This is the lowest class that asks by default.
  risk: "external_side_effect",
  writes: "files",
  offered: "ifListed",
  input: z.strictObject({ path: FilePath }),
  resolve: withPlainPath,
  async run({ path }, context) {
    const edit = async () => {
      if (!context.files.tree.file(path)) throw noSuchFile(path);
      return null;
    };
    await commitFile({ path, message: `Delete ${path}`, edit }, context);
    return `Deleted ${path}.`;
  },
});
