import { isAbsolute, toPrefix } from "../paths.ts";

const VAULT_FOLDERS = ["memory", "wiki", "journal", "log", "output", "workspace", "raw", "persona", "skills", "evals"];

function segmentsOf(path: string): string[] {
  return path.split(/[\\/]/).filter((segment) => segment !== "");
}

/**
 * Infers where a vault was on its author's machine from the paths that it lists: `~/agents/ada` from
 * `~/agents/ada/memory/`. Prefers a folder with one of the agent's names, then the one with `memory/`, then the first.
 */
export function findOriginalFolder(paths: string[], names: string[]): string[] | undefined {
  const candidates = paths.filter(isAbsolute).flatMap((path) => {
    const segments = segmentsOf(path.toLowerCase());
    const end = folderEnd(segments, names);
    if (end === 0) return [];
    const [name = "", child = ""] = segments.slice(end - 1);
    const rank = [names.includes(name), child === "memory", VAULT_FOLDERS.includes(child)].indexOf(true);
    return rank === -1 ? [] : [{ folder: segments.slice(0, end), rank }];
  });
  return candidates.toSorted((a, b) => a.rank - b.rank)[0]?.folder;
}

/** How many of a path's segments could be an agent's folder. */
function folderEnd(segments: string[], names: string[]): number {
  const root = segments.slice(0, -1).lastIndexOf("agents");
  if (root !== -1) return root + 2;
  const child = segments.findLastIndex((segment) => VAULT_FOLDERS.includes(segment));
  return child > 1 ? child : segments.findLastIndex((segment) => names.includes(segment)) + 1;
}

/** Like `toPrefix`, for a path that may start with the vault's original folder. An ancestor covers the whole vault. */
export function remap(path: string, originalFolder: string[] | undefined): string | null {
  if (!isAbsolute(path)) return toPrefix(path);
  const segments = segmentsOf(path);
  const isInside = originalFolder
    ?.slice(0, segments.length)
    .every((segment, i) => segment === segments[i]?.toLowerCase());
  if (!originalFolder || !isInside) return null;
  return toPrefix(`./${segments.slice(originalFolder.length).join("/")}${/[\\/]$/.test(path) ? "/" : ""}`);
}
