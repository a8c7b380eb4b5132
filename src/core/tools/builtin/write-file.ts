import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import { commitFile } from "../commit.ts";
import { defineTool } from "../define-tool.ts";
import { FilePath, withPlainPath } from "../files.ts";
import type { ToolContext } from "../tool.ts";

const VERSIONS_CHECKED = 100;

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
      checkNotOvertaken(path, context);
      return content.toWellFormed();
    };
    await commitFile({ path, message: `Write ${path}`, edit }, context);
    return `Wrote ${path}.`;
  },
});

/** What the model writes is based on what it read, and would undo whatever others have written since. */
function checkNotOvertaken(path: string, { files: { tree }, runId, readAt }: ToolContext): void {
  const seenAt = readAt(path);
  if (seenAt === undefined) return;
  const { items } = tree.listVersions({ path, limit: VERSIONS_CHECKED });
  const other = items.find(({ run_id, created_at }) => run_id !== runId && Date.parse(created_at) >= seenAt);
  // A file that is gone cannot be read again.
  if (other && tree.file(path))
    throw new HoldfastError("conflict", `${path} has changed since you read it. Read it again, then write.`);
}
