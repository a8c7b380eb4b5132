/** Holds a copy of each folder that `extends` names, so that an agent never depends on anything outside itself. */
export const INHERITED = "inherited/";

/** Directly or through others. */
export const MAX_PARENTS = 32;

/** Where the copy of the folder that an entry of `extends` names is: `inherited/base/` for `../base`. */
export function inheritedPrefix(reference: string): string {
  const words = reference
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ["parent"];
  return `${INHERITED}${words.join("-")}/`;
}

/** A path as the folder that it was inherited from has it. */
export const withoutInheritedPrefix = (path: string): string => path.replace(/^inherited\/[^/]+\//, "");
