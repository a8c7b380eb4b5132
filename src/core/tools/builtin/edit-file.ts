import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import { LIMITS, MIB } from "../../../contract/limits.ts";
import { commitFile } from "../commit.ts";
import { defineTool } from "../define-tool.ts";
import { FilePath, readText, withPlainPath } from "../files.ts";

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
