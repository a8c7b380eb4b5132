import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { commitFile } from "../commit.ts";
import { FilePath, withPlainPath } from "../files.ts";
import { defineTool, type ToolContext } from "../tool.ts";

const VERSIONS_CHECKED = 100;

export const writeFile = () =>
  defineTool({
    name: "write_file",
    description: "Creates a text file in your folder, or replaces all of it.",
    risk: "reversible_write",
    input: z.strictObject({ path: FilePath, content: z.string() }),
    resolve: withPlainPath,
    async run({ path, content }, context) {
      const edit = async () => {
        checkPlace(path, context);
        checkNotOvertaken(path, context);
        return content.toWellFormed();
      };
      await commitFile({ path, message: `Write ${path}`, edit }, context);
      return `Wrote ${path}.`;
    },
  });

/** A name that is both a file and a folder could never be copied to a disk. */
function checkPlace(path: string, { vault: { tree }, spec }: ToolContext): void {
  if (spec.write_paths.includes(`${path}/`) || tree.filesUnder(`${path}/`, { limit: 1 }).length > 0)
    throw new HoldfastError("tool_failed", `${path} is a folder. Name a file in it.`);
  const file = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index)).find((above) => tree.file(above));
  if (file) throw new HoldfastError("tool_failed", `${file} is a file, so nothing can be put under it.`);
}

/** What the model writes is built on what it read, and would undo whatever others have written since. */
function checkNotOvertaken(path: string, { vault: { tree }, runId, readAt }: ToolContext): void {
  const seenAt = readAt(path);
  if (seenAt === undefined) return;
  const { items } = tree.listVersions({ path, limit: VERSIONS_CHECKED });
  const other = items.find(({ run_id, created_at }) => run_id !== runId && Date.parse(created_at) >= seenAt);
  // A file that is gone cannot be read again.
  if (other && tree.file(path))
    throw new HoldfastError("conflict", `${path} has changed since you read it. Read it again, then write.`);
}
