import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { conflictError } from "../push/compare-folder.ts";
import { type PullOptions, pullFolder } from "../push/pull-folder.ts";
import { agentNameOf, progress, pullSummary, pullWarnings } from "../push/report.ts";
import { print, printErr, printJson } from "../terminal.ts";

type Options = JsonOption & Pick<PullOptions, "dryRun" | "overwrite"> & { as?: string };

export const pull = command({
  name: "pull",
  examples: ["holdfast pull triage", "holdfast pull . --as triage --dry-run", "holdfast pull triage --overwrite"],
})
  .argument("<dir>", "the agent's folder, which is created if needed")
  .option("--as <agent>", "the agent's name (default: the folder's name)")
  .option("--dry-run", "show what would change")
  .option("--overwrite", "on a conflict, use the agent's copy and back up yours")
  .action(async (dir: string, options: Options) => {
    const agent = await agentNameOf(dir, options.as);
    const pulled = await pullFolder({ ...options, client: connect(), agent, dir, onProgress: progress("Received") });
    const { changed, conflicts, blocked } = pulled;
    if (conflicts.length > 0 || blocked.length > 0) process.exitCode = 1;
    if (options.json) return printJson(pulled);

    for (const line of pullWarnings(dir, pulled)) printErr(line);
    if (changed.length > 0 || !process.exitCode) print(pullSummary(dir, pulled, options.dryRun));
    if (conflicts.length === 0) return;
    const remedy =
      "These files were not modified. `holdfast diff` shows both sides. Merge by hand and `push --overwrite`, or take the agent's copy with `pull --overwrite`.";
    throw conflictError(conflicts, remedy);
  });
