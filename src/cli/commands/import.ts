import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { plural } from "../format.ts";
import type { ImportedAgent, ImportResult } from "../import/import-vault.ts";
import { diagnosticLines, progress } from "../push/report.ts";
import { show } from "../terminal.ts";

const importVault = command({
  name: "import",
  examples: [
    "holdfast import ~/docs/agents --dry-run",
    "holdfast import ~/docs/agents/ada",
    "holdfast import ada.zip --as ada-2",
  ],
})
  .argument("<root>", "a vault's root, one agent's folder, or an export; it is never modified")
  .option("--as <agent>", "the name for a single imported agent (default: the folder's name)")
  .option("--dry-run", "check everything, and change nothing")
  .action(async (root: string, options: JsonOption & { as?: string; dryRun?: boolean }) => {
    // Imported lazily, so that other commands start without the compiler.
    const { importVault } = await import("../import/import-vault.ts");
    const imported = await importVault({ ...options, client: connect(), root, onProgress: progress("Sent") });
    if (imported.items.some(({ status }) => status === "refused")) process.exitCode = 1;
    show(options, imported, () => describe(imported, options.dryRun));
  });

export { importVault as import };

function describe({ items, settings, left_out }: ImportResult, dryRun = false): string {
  const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
  const sections = [
    items.flatMap((item) => [headline(item), ...indented(diagnosticLines(item.dir, item.diagnostics))]),
    Object.keys(settings).length > 0 ? [`The fleet's settings, from policy.md: ${JSON.stringify(settings)}`] : [],
    left_out.length > 0
      ? ["Skipped or changed:", ...indented(left_out.map(({ path, reason }) => `${path}: ${reason}`))]
      : [],
    [dryRun ? "This was a dry run, so nothing has changed." : "`holdfast pull AGENT` creates a folder to work in."],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

function headline({ agent, status, files, versions, runs, diagnostics, error }: ImportedAgent): string {
  switch (status) {
    case "imported":
      return `${agent}: ${plural(files, "file")}, ${plural(versions, "earlier version")}, ${plural(runs, "run")}`;
    case "exists":
      return `${agent}: already exists, so its files are unchanged; ${plural(runs, "run")} added`;
    case "refused":
      return `${agent}: not imported. ${diagnostics.length > 0 ? "Fix these errors, and import again." : error}`;
  }
}
