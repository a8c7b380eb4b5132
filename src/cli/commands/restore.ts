import type { RestoreReport } from "../../contract/backup.ts";
import { startProgress } from "../backup/progress.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { dollars, plural, time } from "../format.ts";
import { show } from "../terminal.ts";

export const restore = command({
  name: "restore",
  examples: ["holdfast restore nightly.backup", "holdfast restore nightly.backup --check"],
})
  .argument("<file>", "a file saved by `holdfast backup`")
  .option("--check", "only verify the file")
  .action(async (file: string, options: JsonOption & { check?: boolean }) => {
    if (options.check) {
      const { manifest } = await (await import("../backup/archive.ts")).checkArchive(file);
      const message = `${file} is a complete backup from ${time(manifest.created_at)}, by Holdfast ${manifest.release}.`;
      return show(options, { file, ...manifest }, () => message);
    }
    const { loadBackup } = await import("../backup/load.ts");
    const progress = startProgress();
    const restored = await loadBackup(connect(), file, progress.show).finally(progress.end);
    show(options, restored, (report) =>
      [`Restored the backup from ${time(report.created_at)}.`, ...describeRestore(report)].join("\n"),
    );
  });

function describeRestore(report: RestoreReport) {
  const { cancelled_runs, dropped_messages, charged_usd, paused, suspended_tokens, unreadable_secrets } = report;
  const maybeDone = "since the old deployment may have";
  return [
    cancelled_runs > 0 &&
      `Cancelled ${plural(cancelled_runs, "run")}, ${maybeDone} done the work: \`holdfast runs --status cancelled\`.`,
    dropped_messages > 0 && `Dropped ${plural(dropped_messages, "undelivered message")}, ${maybeDone} sent them.`,
    charged_usd > 0 && `Charged ${dollars(charged_usd)} for calls that were in progress.`,
    suspended_tokens > 0 &&
      `Suspended ${plural(suspended_tokens, "token")}, ${maybeDone} revoked some. See \`holdfast tokens\`, and \`holdfast tokens activate\` the ones you still need.`,
    unreadable_secrets.length > 0 &&
      `This deployment's key cannot decrypt ${unreadable_secrets.join(", ")}. Set HOLDFAST_SECOND_SECRET_KEY to the old key and run \`holdfast secrets rotate\`, or store each again.`,
    paused && "The fleet is paused. Once the old deployment has stopped, run `holdfast resume`.",
  ].filter((remark) => remark !== false);
}
