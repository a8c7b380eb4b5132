import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const undo = command({
  name: "undo",
  description: "Undo all that a run wrote to files, keeping what came later",
  examples: ["holdfast undo RUN_ID --dry-run", "holdfast undo RUN_ID"],
})
  .argument("<id>", "the run")
  .option("--dry-run", "only list the files that would change")
  .option("--force", "where later changes are in the way, discard them too")
  .action(async (id: string, options: JsonOption & { dryRun?: boolean; force?: boolean }) => {
    const body = { dry_run: options.dryRun, force: options.force };
    const reply = await connect().request("POST /v1/runs/{id}/undo", { params: { id }, body });
    show(options, reply, ({ commits }) => {
      const files = commits.flatMap(({ agent, changed }) => changed.map((path) => `  ${agent}: ${path}`));
      if (files.length === 0) return "There is nothing to undo.";
      return [options.dryRun ? "It would change:" : "Undone:", ...files].join("\n");
    });
  });
