import { defineTool } from "../define-tool.ts";
import { Selection, withPlainPrefix } from "../files.ts";

const FILES_SHOWN = 200;

export const listFiles = defineTool({
  name: "list_files",
  description: "Lists the files in your folder, at any depth, with their sizes.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  input: Selection,
  resolve: withPlainPrefix,
  run({ prefix, after }, { files: vault }) {
    const files = vault.tree.filesUnder(prefix, { after, limit: FILES_SHOWN + 1 });
    if (files.length === 0) return `[No file's path starts with ${JSON.stringify(prefix)}.]`;
    const shown = files.slice(0, FILES_SHOWN);
    const more =
      files.length > FILES_SHOWN ? [`[There are more. Continue with after ${JSON.stringify(shown.at(-1)?.path)}.]`] : [];
    return [...shown.map(({ path, size }) => `${path} (${size} bytes)`), ...more].join("\n");
  },
});
