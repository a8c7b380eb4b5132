import type { Difference } from "../../contract/folders.ts";
import { type Files, sha256 } from "./read-folder.ts";

/** More than a user deletes by hand. A `git clean` or a branch switch removes every pulled note at once. */
const MAX_DELETIONS_PER_SYNC = 10;
/** Used instead of a hash for a file that both sides may have changed. */
const UNKNOWN = "unknown";

/**
 * The last state in which a watched folder and its agent matched, kept in memory. It shows what the agent's history
 * cannot: that a note was edited after it was pulled, or that a file was reverted and is not just a stale copy.
 */
export class WatchBase {
  #hashes: Map<string, string | undefined> | undefined;

  resolve(differences: Difference[], files: Files): Difference[] {
    const inFolder = new Map([...files].map(([path, bytes]) => [path, sha256(bytes)]));
    const before = this.#hashes ?? initialBase(differences, inFolder);
    this.#hashes = new Map([...inFolder, ...differences.map(({ path }) => [path, before.get(path)] as const)]);

    const isNotPushed = ({ path, changed_in }: Difference) => changed_in === "agent" && !inFolder.has(path);
    const vanished = differences.filter((item) => isNotPushed(item) && before.get(item.path) !== undefined);
    const shouldRestore = (item: Difference) => vanished.length > MAX_DELETIONS_PER_SYNC && isNotPushed(item);
    return differences.map((difference) => {
      const { path, file } = difference;
      const baseHash = before.get(path);
      if (baseHash === inFolder.get(path) || shouldRestore(difference)) return { ...difference, changed_in: "agent" };
      return baseHash === file?.sha256 ? { ...difference, changed_in: "folder" } : difference;
    });
  }

  /** Records that a file was copied from one side to the other, or deleted. */
  markSynced(path: string, bytes: Buffer | null): void {
    this.#hashes?.set(path, bytes ? sha256(bytes) : undefined);
  }
}

/** For a file that only pushes have written, the watched folder wins. */
function initialBase(differences: Difference[], inFolder: Map<string, string>): Map<string, string | undefined> {
  return new Map(
    differences.map(({ path, changed_in, file }) => {
      if (changed_in === "both") return [path, UNKNOWN];
      return [path, changed_in === "agent" ? inFolder.get(path) : file?.sha256];
    }),
  );
}
