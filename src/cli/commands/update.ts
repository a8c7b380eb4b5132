import { command, type JsonOption } from "../command.ts";
import { describePackages } from "../packages/describe.ts";
import { findRoot } from "../packages/lock.ts";
import { show } from "../terminal.ts";

export const update = command({
  name: "update",
  examples: ["holdfast update", "holdfast update kit && holdfast diff triage"],
})
  .argument("[packages...]", "the package names (default: all)")
  .action(async (names: string[], options: JsonOption) => {
    const { updatePackages } = await import("../packages/install.ts");
    show(options, { items: await updatePackages(findRoot(".") ?? ".", names) }, describePackages);
  });
