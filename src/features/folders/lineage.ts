import { INDEX_PATH } from "../../config/index-format.ts";
import { isConfiguration } from "../../config/paths.ts";
import type { Difference } from "../../contract/folders.ts";
import type { PastVersion } from "../../core/index.ts";

// A folder keeps no record of what it last agreed on with its agent, since a fresh clone would not have one. Which side
// has changed a file follows from the file's versions: whether one has the folder's bytes, and whether pushes wrote them.

type Version = Pick<PastVersion, "id" | "sha256" | "deleted" | "source" | "confirmed" | "runId">;
export type Lineage = Pick<Difference, "changed_in" | "base_version_id" | "confirmed" | "prunable">;

/** What a repository is expected to hold in full. Cases are left out, since they are also recorded from runs. */
export const isDefinition = (path: string): boolean => isConfiguration(path) && !/^evals\/golden\//i.test(path);

export const changedIn = (side: Difference["changed_in"]): Lineage => ({
  changed_in: side,
  base_version_id: null,
  confirmed: false,
  prunable: false,
});

/** For a file that differs. `history` is oldest first; `sha256` is the folder's, or undefined if it lacks the file. */
export function lineageOf(path: string, history: Version[], sha256: string | undefined): Lineage {
  const current = history.at(-1);
  if (!current) return changedIn("folder");
  if (sha256 === undefined) return lineageOfMissingFile(path, history, current);

  const matchAt = history.findLastIndex((version) => version.sha256 === sha256);
  if (matchAt === -1) return lineageOfNewContent(path, history, current);
  if (history.slice(matchAt + 1).every(isPushed)) return changedIn("either");
  // Pushing it would revert someone's edit, which a later push may have built on.
  return isPushed(current) ? changedOnBothSides(history[matchAt]) : changedIn("agent");
}

/** A version from release 0.1.0, or an imported one, counts as pushed once a push has had the same bytes. */
const isPushed = ({ source, confirmed }: Version): boolean => source === "push" || (source !== "edit" && confirmed);

/** A push that lacks a file never deletes it if someone else created it, even after a push has changed it. */
function lineageOfMissingFile(path: string, history: Version[], current: Version): Lineage {
  const sinceCreated = history.slice(history.findLastIndex(({ deleted }) => deleted) + 1);
  const [first = current] = sinceCreated;
  const wasCreatedByPush = first.source === "push" || (first.source !== "edit" && isDefinition(path));
  if (wasCreatedByPush && (current.source === "push" || current.confirmed)) return changedIn("either");

  const mayHaveBeenInFolder = sinceCreated.some(({ source, confirmed }) => source !== "edit" || confirmed);
  return { ...changedIn("agent"), prunable: isDefinition(path) && mayHaveBeenInFolder && current.runId === null };
}

function lineageOfNewContent(path: string, history: Version[], current: Version): Lineage {
  // An imported index lists notes that the folder may never have had.
  const isFromFolder = ({ source }: Version) => source !== "edit" && !(source === "import" && path === INDEX_PATH);
  const base = history.slice(0, -1).findLast((version) => isFromFolder(version) || version.confirmed);
  // A push that follows an edit may have built on it, and this folder may still lack that edit.
  if (isFromFolder(current) && history.at(-2)?.source !== "edit") return changedIn("folder");

  const confirmed = current.confirmed || isFromFolder(current);
  const isUnchanged = base ? base.deleted === current.deleted && base.sha256 === current.sha256 : confirmed;
  return isUnchanged ? changedIn("folder") : { ...changedOnBothSides(base), confirmed };
}

const changedOnBothSides = (base: Version | undefined): Lineage => ({
  ...changedIn("both"),
  base_version_id: base?.sha256 ? base.id : null,
});
