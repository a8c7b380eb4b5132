/** Holds a copy of each folder that `extends` names, so that an agent never depends on anything outside itself. */
export const INHERITED = "inherited/";

/** Counts both direct and indirect parents. */
export const MAX_PARENTS = 32;

/** The folder that holds the copy for an entry of `extends`: `inherited/base/` for `../base`. */
export function inheritedPrefix(reference: string): string {
  const words = reference
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ["parent"];
  return `${INHERITED}${words.join("-")}/`;
}

/** The path that an inherited file had in its original folder. */
export const withoutInheritedPrefix = (path: string): string => path.replace(/^inherited\/[^/]+\//, "");
