import { command, type JsonOption } from "../command.ts";
import { describePackages } from "../packages/describe.ts";
import { findRoot } from "../packages/lock.ts";
import { show } from "../terminal.ts";

export const update = command({
  name: "update",
  description: "Pin packages as their sources are now, and show what they newly ask for",
  examples: ["holdfast update", "holdfast update kit && holdfast diff triage"],
})
  .argument("[packages...]", "their names; without any, all of them")
  .action(async (names: string[], options: JsonOption) => {
    const { updatePackages } = await import("../packages/install.ts");
    show(options, { items: await updatePackages(findRoot(".") ?? ".", names) }, describePackages);
  });
