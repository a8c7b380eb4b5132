import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural } from "../format.ts";
import { locate } from "../packages/locate.ts";
import { type PushOptions, pushFolder } from "../push/push-folder.ts";
import { agentNameOf, diagnosticLines, diagnosticsOf, progress, pushSummary, pushWarnings } from "../push/report.ts";
import { print, printErr, printJson } from "../terminal.ts";

type Options = JsonOption & Pick<PushOptions, "message" | "dryRun" | "prune" | "overwrite"> & { as?: string };

export const push = command({
  name: "push",
  examples: [
    "holdfast push triage",
    'holdfast push . --as triage -m "Lower the cap"',
    "holdfast push triage --dry-run",
    "holdfast push triage.zip --as triage-copy",
    "holdfast push @kit/agents/triage",
  ],
})
  .argument("<dir>", "the agent's folder, a zip of one, or @package/path; hidden files and links are skipped")
  .option("--as <agent>", "the agent's name (default: the folder's name)")
  .option("-m, --message <text>", "the commit's message")
  .option("--dry-run", "check the folder and show what would change")
  .option("--prune", "also delete configuration files that may have been removed from the folder")
  .option("--overwrite", "send the folder's copy of files in conflict, and of configuration changed in the agent")
  .action(async (target: string, options: Options) => {
    const dir = await locate(target, ".");
    const agent = await agentNameOf(dir, options.as);

    const pushOptions = { ...options, client: connect(), agent, dir };
    const pushed = await pushFolder({ ...pushOptions, onProgress: progress("Sent") }).catch((error: unknown) => {
      const diagnostics = diagnosticsOf(error);
      if (options.json || !diagnostics) throw error;
      for (const line of diagnosticLines(target, diagnostics)) printErr(line);
      throw new CommandError(`Nothing was pushed. Fix the errors above, and push ${agent} again.`);
    });
    if (options.json) return printJson(pushed);

    for (const line of pushWarnings(target, pushed)) printErr(line);
    if (pushed.behind.length > 0)
      printErr(`${agent} has changed ${plural(pushed.behind.length, "file")}, which \`holdfast pull\` fetches.`);
    print(pushSummary(pushed));
  });
