import pMap from "p-map";
import type { Difference } from "../../contract/folders.ts";
import { hasCode } from "../command-error.ts";
import { DOWNLOAD_CONCURRENCY, download, isText, MAX_TEXT_BYTES, type Remote } from "./download.ts";
import type { Files } from "./read-folder.ts";

export interface MergedDifference extends Difference {
  /** The merged content, if both sides changed the file and the changes merge cleanly. */
  merged?: Buffer;
}

/** Merges files changed on both sides. One that already has the agent's changes counts as changed in the folder. */
export function withMerges(remote: Remote, differences: Difference[], files: Files): Promise<MergedDifference[]> {
  async function withMerge(difference: Difference): Promise<MergedDifference> {
    if (difference.changed_in !== "both") return difference;
    const texts = await readTexts(remote, difference, files.get(difference.path));
    const inFolder: Difference = { ...difference, changed_in: "folder" };
    if (!texts) return difference.confirmed ? inFolder : difference;

    const { mergeTexts } = await import("../../config/text/merge.ts");
    const { base, ours, theirs } = texts;
    const merged = mergeTexts(texts);
    // Our edits may be adjacent to theirs, and are easier to isolate with theirs as the base.
    const onlyOurs = mergeTexts({ base: theirs, ours, theirs: base });
    const hasTheirs =
      merged === ours || (onlyOurs !== undefined && mergeTexts({ base, ours: onlyOurs, theirs }) === ours);
    // It is not a conflict if a pushed folder already had the agent's lines, and this one has changed them again.
    if (hasTheirs || (merged === undefined && difference.confirmed)) return inFolder;
    return merged === undefined ? difference : { ...difference, merged: Buffer.from(merged) };
  }
  return pMap(differences, withMerge, { concurrency: DOWNLOAD_CONCURRENCY });
}

/** Returns undefined if any of the three versions is missing or binary, or if the token cannot read files. */
async function readTexts(remote: Remote, { path, file, base_version_id }: Difference, ours: Buffer | undefined) {
  if (!ours || !isText(ours) || !file || file.size > MAX_TEXT_BYTES || base_version_id === null) return undefined;
  try {
    const [base, theirs] = [
      await download(remote, path, base_version_id),
      await download(remote, path, file.version_id),
    ];
    if (!isText(base) || !isText(theirs)) return undefined;
    return { base: base.toString(), ours: ours.toString(), theirs: theirs.toString() };
  } catch (error) {
    if (hasCode(error, "forbidden")) return undefined;
    throw error;
  }
}
