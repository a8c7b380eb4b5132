import pMap from "p-map";
import type { Difference } from "../../contract/folders.ts";
import { ApiError } from "../../sdk/client/index.ts";
import { DOWNLOADS_AT_ONCE, download, isText, MAX_TEXT_BYTES, type Remote } from "./download.ts";
import type { Files } from "./read-folder.ts";

export interface MergedDifference extends Difference {
  /** Of a file that both sides have changed, if their changes merge. */
  merged?: Buffer;
}

/** Reads each file that both sides have changed. One that already has the agent's changes is changed only in the folder. */
export function withMerges(remote: Remote, differences: Difference[], files: Files): Promise<MergedDifference[]> {
  async function withMerge(difference: Difference): Promise<MergedDifference> {
    if (difference.changed_in !== "both") return difference;
    const texts = await readTexts(remote, difference, files.get(difference.path));
    const inFolder: Difference = { ...difference, changed_in: "folder" };
    if (!texts) return difference.confirmed ? inFolder : difference;

    const { mergeTexts } = await import("../../config/text/merge.ts");
    const { base, ours, theirs } = texts;
    const merged = mergeTexts(texts);
    // Our edits may adjoin theirs, and are told apart better with theirs as the base.
    const onlyOurs = mergeTexts({ base: theirs, ours, theirs: base });
    const hasTheirs =
      merged === ours || (onlyOurs !== undefined && mergeTexts({ base, ours: onlyOurs, theirs }) === ours);
    // Lines that a pushed folder has had, and that this one has changed again, are no conflict.
    if (hasTheirs || (merged === undefined && difference.confirmed)) return inFolder;
    return merged === undefined ? difference : { ...difference, merged: Buffer.from(merged) };
  }
  return pMap(differences, withMerge, { concurrency: DOWNLOADS_AT_ONCE });
}

/** Undefined if one of the three is missing or is not text, or if the token may only write. */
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
    if (error instanceof ApiError && error.code === "forbidden") return undefined;
    throw error;
  }
}
