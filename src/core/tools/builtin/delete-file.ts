import * as z from "zod";
import { commitFile } from "../commit.ts";
import { defineTool } from "../define-tool.ts";
import { FilePath, noSuchFile, withPlainPath } from "../files.ts";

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
