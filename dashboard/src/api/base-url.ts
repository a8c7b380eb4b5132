/** The path prefix under which an embedding Worker serves Holdfast, taken from this script's URL. Usually empty. */
export const BASE_PATH = /^(.*)\/app\/assets\//.exec(new URL(import.meta.url).pathname)?.[1] ?? "";

/** The URL of the Holdfast that served this page, if one did. */
export const DEFAULT_API_URL = location.origin + BASE_PATH;

/** Extracts Holdfast's base URL from a pasted URL, which may be that of a dashboard page. */
export function toApiUrl(pasted: string): string {
  const { origin, pathname } = new URL(pasted);
  return origin + pathname.replace(/\/(app(\/.*)?)?$/, "");
}
