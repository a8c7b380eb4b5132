import { isAbsolute, toPrefix } from "../paths.ts";

const VAULT_FOLDERS = ["memory", "wiki", "journal", "log", "output", "workspace", "raw", "persona", "skills", "evals"];

function segmentsOf(path: string): string[] {
  return path.split(/[\\/]/).filter((segment) => segment !== "");
}

/**
 * Where a vault lived on its author's machine, told from the paths that it lists: `~/agents/ada` from
 * `~/agents/ada/memory/`. A folder with one of the agent's names wins; else the one with `memory/`; else the first.
 */
export function findOwnFolder(paths: string[], names: string[]): string[] | undefined {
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

/** As `toPrefix`, for a path that may start with the vault's old place. A folder above that holds all of the vault. */
export function remap(path: string, ownFolder: string[] | undefined): string | null {
  if (!isAbsolute(path)) return toPrefix(path);
  const segments = segmentsOf(path);
  const isOwn = ownFolder?.slice(0, segments.length).every((segment, i) => segment === segments[i]?.toLowerCase());
  if (!ownFolder || !isOwn) return null;
  return toPrefix(`./${segments.slice(ownFolder.length).join("/")}${/[\\/]$/.test(path) ? "/" : ""}`);
}
