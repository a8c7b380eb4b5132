import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { type PullOptions, pullFolder } from "../push/pull-folder.ts";
import { agentNameOf, progress, pullSummary, pullWarnings } from "../push/report.ts";
import { conflictError } from "../push/survey.ts";
import { note, print, printJson } from "../terminal.ts";

type Options = JsonOption & Pick<PullOptions, "dryRun" | "overwrite"> & { as?: string };

export const pull = command({
  name: "pull",
  description: "Bring what an agent has changed into the folder of that name",
  examples: ["holdfast pull triage", "holdfast pull . --as triage --dry-run", "holdfast pull triage --overwrite"],
})
  .argument("<dir>", "the agent's folder, which is made if need be")
  .option("--as <agent>", "the agent's name, if not the folder's")
  .option("--dry-run", "show what would change")
  .option("--overwrite", "where both sides have changed a file, take the agent's copy and set yours aside")
  .action(async (dir: string, options: Options) => {
    const agent = await agentNameOf(dir, options.as);
    const pulled = await pullFolder({ ...options, client: connect(), agent, dir, onProgress: progress("Received") });
    const { changed, conflicts, blocked } = pulled;
    if (conflicts.length > 0 || blocked.length > 0) process.exitCode = 1;
    if (options.json) return printJson(pulled);

    for (const line of pullWarnings(dir, pulled)) note(line);
    if (changed.length > 0 || !process.exitCode) print(pullSummary(dir, pulled, options.dryRun));
    if (conflicts.length === 0) return;
    const remedy =
      "Those are as you left them. `holdfast diff` shows both. Merge by hand and `push --overwrite`, or take the agent's with `pull --overwrite`.";
    throw conflictError(conflicts, remedy);
  });
