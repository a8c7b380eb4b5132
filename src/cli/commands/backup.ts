import { existsSync } from "node:fs";
import { formatSize, startProgress } from "../backup/progress.ts";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural, shellQuote } from "../format.ts";
import { show } from "../terminal.ts";

const defaultFileName = () => `holdfast-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.backup`;

export const backup = command({
  name: "backup",
  examples: ["holdfast backup", "holdfast backup nightly.backup --force"],
})
  .argument("[file]", "where to save it (default: holdfast-TIME.backup)")
  .option("--force", "overwrite an existing file")
  .action(async (fileArgument: string | undefined, options: JsonOption & { force?: boolean }) => {
    const file = fileArgument ?? defaultFileName();
    if (existsSync(file) && !options.force)
      throw new CommandError(`${file} already exists. Choose another name, or add --force.`);

    const { saveBackup } = await import("../backup/save.ts");
    const progress = startProgress();
    const saved = await saveBackup(connect(), file, progress.show).finally(progress.end);
    show(options, saved, ({ agents, teams, bytes }) =>
      [
        `Saved ${plural(agents, "agent")}, ${plural(teams, "team")}, the ledger and the settings as ${file} (${formatSize(bytes)}).`,
        `\`holdfast restore ${shellQuote(file)}\` restores them. Secrets also need the current HOLDFAST_SECRET_KEY, which is not in the backup.`,
      ].join("\n"),
    );
  });
