import { basename, join, resolve } from "node:path";
import { ApiError } from "../../client/index.ts";
import type { Diagnostic } from "../../contract/agents.ts";
import { checkAgentName } from "../agent-name.ts";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural } from "../format.ts";
import { type Pushed, type PushOptions, pushFolder } from "../push/push-folder.ts";
import { note, print, printJson } from "../terminal.ts";

type Options = JsonOption & Pick<PushOptions, "message" | "dryRun" | "prune" | "overwrite"> & { as?: string };

export const push = command({
  name: "push",
  description: "Commit a folder as the agent of that name",
  examples: [
    "holdfast push triage",
    'holdfast push . --as triage -m "Lower the cap"',
    "holdfast push triage --dry-run",
  ],
})
  .argument("<dir>", "the agent's folder; hidden files and links are left out")
  .option("--as <agent>", "the agent's name, if not the folder's")
  .option("-m, --message <text>", "the commit's message")
  .option("--dry-run", "check the folder and show what would change")
  .option("--prune", "delete files that the folder lacks, but never what the agent wrote")
  .option("--overwrite", "send the folder's copy even of files that the agent has changed")
  .action(async (dir: string, options: Options) => {
    const agent = options.as ?? basename(resolve(dir));
    await checkAgentName(agent, "Give another with --as.");

    const pushed = await pushFolder({ ...options, client: connect(), agent, dir }).catch((error: unknown) => {
      const isDiagnosed = error instanceof ApiError && error.code === "invalid_agent";
      if (options.json || !isDiagnosed || !Array.isArray(error.details)) throw error;
      noteDiagnostics(dir, error.details);
      throw new CommandError(`Nothing was pushed. Mend the errors above, and push ${agent} again.`);
    });
    if (options.json) return printJson(pushed);

    noteDiagnostics(dir, pushed.diagnostics);
    noteLeftAlone(dir, pushed);
    print(summaryOf(pushed));
  });

/** With paths from the working directory, so that editors and terminals can open them. */
function noteDiagnostics(dir: string, diagnostics: Diagnostic[]): void {
  for (const { path, line, severity, message } of diagnostics) {
    note(`${join(dir, path)}${line === undefined ? "" : `:${line}`}: ${severity}: ${message}`);
  }
}

function noteLeftAlone(dir: string, { kept, stale, skipped }: Pushed): void {
  const warn = (paths: string[], message: string) =>
    noteDiagnostics(
      dir,
      paths.map((path) => ({ severity: "warning", path, message })),
    );
  warn(skipped, "Not sent, because it is a link or a special file. Put a copy in its place.");
  warn(kept, "Not sent, because the agent has changed it. --overwrite sends it anyway.");
  warn(stale, "Not in the folder, but the agent still has it. --prune deletes it.");
}

function summaryOf({ agent, id, changed, deleted }: Pushed): string {
  if (changed.length === 0) return `${agent} is up to date.`;
  const files = plural(changed.length, "file");
  return [
    ...changed.map((path) => `  ${deleted.includes(path) ? "-" : "+"} ${path}`),
    id === null ? `A push would change ${files} of ${agent}.` : `Pushed ${files} to ${agent} (commit ${id}).`,
  ].join("\n");
}
