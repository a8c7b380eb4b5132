import { command, type JsonOption } from "../command.ts";
import { describePackages } from "../packages/describe.ts";
import { findRoot } from "../packages/lock.ts";
import { show } from "../terminal.ts";

export const add = command({
  name: "add",
  examples: ["holdfast add ../kit", "holdfast add https://git.example.com/team/kit.git#v2 --as kit", "holdfast add"],
})
  .argument(
    "[source]",
    "a folder or a git URL, with #REF for a branch, tag or commit; omit it to install from holdfast.lock",
  )
  .option("--as <name>", "the package name (default: the last part of the source)")
  .action(async (source: string | undefined, options: JsonOption & { as?: string }) => {
    const { addPackage, restorePackages } = await import("../packages/install.ts");
    const root = findRoot(".") ?? ".";
    const items = source === undefined ? await restorePackages(root) : [await addPackage(root, source, options.as)];
    show(options, { items }, describePackages);
  });
