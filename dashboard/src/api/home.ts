/** The prefix under which an embedding Worker serves Holdfast, going by where this script came from. Mostly empty. */
export const BASE_PATH = /^(.*)\/app\/assets\//.exec(new URL(import.meta.url).pathname)?.[1] ?? "";

/** The address of the Holdfast that served this page, if one did. */
export const HOME = location.origin + BASE_PATH;

/** Holdfast's address, from any that a person might paste: its own, or that of one of its pages. */
export function addressOf(pasted: string): string {
  const { origin, pathname } = new URL(pasted);
  return origin + pathname.replace(/\/(app(\/.*)?)?$/, "");
}
