import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { diffFolder, type FileDiff } from "../push/diff-folder.ts";
import { missingAgent } from "../push/pull-folder.ts";
import { agentNameOf } from "../push/report.ts";
import { show } from "../terminal.ts";

type Options = JsonOption & { as?: string; nameOnly?: boolean; exitCode?: boolean };

const HEADINGS: Record<FileDiff["changed_in"], string> = {
  folder: "Changed in the folder; `holdfast push` sends these:",
  agent: "Changed in the agent; `holdfast pull` fetches these:",
  either: "Reverted in the folder, or pushed from elsewhere; `push` keeps the folder's copy, and `pull` the agent's:",
  both: "Changed on both sides; `pull` merges what it can, or choose with `--overwrite`:",
};

export const diff = command({
  name: "diff",
  examples: ["holdfast diff triage", "holdfast diff triage memory agent.yaml", "holdfast diff triage --name-only"],
})
  .argument("<dir>", "the agent's folder, or a zip of one")
  .argument("[paths...]", "only these files and folders in it")
  .option("--as <agent>", "the agent's name (default: the folder's name)")
  .option("--name-only", "list the files without their patches")
  .option("--exit-code", "exit with 1 if anything differs")
  .action(async (dir: string, under: string[], options: Options) => {
    const agent = await agentNameOf(dir, options.as);
    const result = await diffFolder({ client: connect(), agent, dir }, { under, patches: !options.nameOnly });
    if (result.head === null && result.items.length === 0) throw missingAgent(agent);
    if (options.exitCode && result.items.length > 0) process.exitCode = 1;
    show(options, result, ({ items }) => describe(items) || "No differences.");
  });

function describe(items: FileDiff[]): string {
  const sections = Object.entries(HEADINGS).flatMap(([side, heading]) => {
    const files = items.filter(({ changed_in }) => changed_in === side);
    const names = files.map(({ status, path }) => `  ${status.padEnd("modified".length)}  ${path}`);
    return files.length > 0
      ? [[heading, ...names].join("\n"), ...files.flatMap(({ patch }) => patch?.trimEnd() ?? [])]
      : [];
  });
  return sections.join("\n\n");
}
