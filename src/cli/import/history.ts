import { readdirSync, readFileSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { isFolder, isIgnored } from "../push/read-folder.ts";
import type { OutgoingFile } from "../push/send.ts";
import type { SkippedPath } from "./discover.ts";

const SNAPSHOT = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})\d{3}Z_[0-9a-f]+\.md$/i;

export const isVersionsDir = (path: string) => basename(path) === ".versions";

/** The snapshots in a folder `.versions/STEM/`, each as an earlier version of `STEM.md` beside that folder. */
export function readHistory(dir: string, versions: string): { history: OutgoingFile[]; leftOut: SkippedPath[] } {
  const history: OutgoingFile[] = [];
  const leftOut: SkippedPath[] = [];
  const skip = (path: string) =>
    leftOut.push({ path, reason: "It is not named like a snapshot, so it is not imported." });
  const listEntries = (folder: string) =>
    (isFolder(folder) ? readdirSync(folder, { withFileTypes: true }) : [])
      .filter(({ name }) => !isIgnored(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1));

  for (const stem of listEntries(join(dir, versions))) {
    const folder = join(dir, versions, stem.name);
    if (!stem.isDirectory()) skip(folder);
    let last = 0;
    for (const snapshot of stem.isDirectory() ? listEntries(folder) : []) {
      const isNamed = snapshot.isFile() && SNAPSHOT.test(snapshot.name);
      const time = isNamed ? Date.parse(snapshot.name.replace(SNAPSHOT, "$1-$2-$3T$4:$5:$6.$7Z")) : Number.NaN;
      if (Number.isNaN(time)) {
        skip(join(folder, snapshot.name));
        continue;
      }
      // Names have microsecond precision, but two versions of a file cannot share a millisecond.
      last = Math.max(time, last + 1);
      const path = posix.join(versions, "..", `${stem.name}.md`);
      history.push({ path, at: new Date(last).toISOString(), bytes: readFileSync(join(folder, snapshot.name)) });
    }
  }
  return { history, leftOut };
}
