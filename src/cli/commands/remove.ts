import { command, type JsonOption } from "../command.ts";
import { findRoot } from "../packages/lock.ts";
import { show } from "../terminal.ts";

export const remove = command({
  name: "remove",
  examples: ["holdfast remove kit"],
})
  .argument("<packages...>", "the package names")
  .action(async (names: string[], options: JsonOption) => {
    const { removePackages } = await import("../packages/install.ts");
    const removed = await removePackages(findRoot(".") ?? ".", names);
    const listed = removed.map((name) => `@${name}`).join(", ");
    show(options, { removed }, () => `Removed ${listed}. Agents that have been pushed keep their copies.`);
  });
