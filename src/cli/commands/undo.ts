import type { Undone } from "../../contract/memory.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { show } from "../terminal.ts";

export const undo = command({
  name: "undo",
  examples: ["holdfast undo RUN_ID --dry-run", "holdfast undo RUN_ID"],
})
  .argument("<id>", "the run")
  .option("--dry-run", "only list the files that would change")
  .option("--force", "also discard later changes that conflict")
  .action(async (id: string, options: JsonOption & { dryRun?: boolean; force?: boolean }) => {
    const body = { dry_run: options.dryRun, force: options.force };
    const reply = await connect().request("POST /v1/runs/{id}/undo", { params: { id }, body });
    if (reply.commits.some(({ kept }) => kept.length > 0)) process.exitCode = 1;
    show(options, reply, () => describe(reply, options.dryRun));
  });

function describe({ commits, already_undone }: Undone, dryRun = false): string {
  if (already_undone) return "This run is already undone.";
  const section = (heading: string, list: "changed" | "kept") => {
    const files = commits.flatMap((commit) => commit[list].map((path) => `  ${commit.agent}: ${path}`));
    return files.length > 0 ? [heading, ...files] : [];
  };
  const lines = [
    ...section(dryRun ? "It would change:" : "Undone:", "changed"),
    ...section("Not undone, because the earlier text has been redacted:", "kept"),
  ];
  return lines.join("\n") || "There is nothing to undo.";
}
