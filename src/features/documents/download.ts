import { MIMEType } from "node:util";
import { HoldfastError, isHoldfastError, messageOf } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import { fetchBounded, USER_AGENT } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";
import { isAllowedHost } from "../web/index.ts";

const TIMEOUT_S = 60;

export interface DownloadDeps {
  fetch: typeof fetch;
  signal: AbortSignal;
  /** The agent's `web_hosts`, which may be reached even if they are not public. */
  hosts: string[];
}

/** For a file over the size limit, returns one byte more than the limit. */
export async function download(url: URL, { hosts, ...deps }: DownloadDeps) {
  function check(next: URL): void {
    if (next.username || next.password)
      throw new HoldfastError("invalid_request", "url: leave the user and password out.");
    if (isAllowedHost(next, ["*", ...hosts])) return;
    throw new HoldfastError(
      "forbidden",
      `${next.host} is not a public host. Add it to the agent's \`web_hosts\`, or upload the file.`,
    );
  }
  check(url);
  try {
    const reply = await fetchBounded(
      { url, method: "GET", headers: new Headers({ "user-agent": USER_AGENT }) },
      { ...deps, timeoutS: TIMEOUT_S, maxBytes: LIMITS.documentBytes + 1, checkRedirect: check },
    );
    if (reply.status !== 200) throw new Error(`The server answered ${reply.status}.`);
    const { essence, params } = new MIMEType(reply.headers.get("content-type") || "application/octet-stream");
    return { bytes: reply.bytes, url: reply.url, mediaType: essence, charset: params.get("charset") ?? undefined };
  } catch (error) {
    if (isHoldfastError(error) && error.code !== "tool_failed") throw error;
    throw new HoldfastError(
      "invalid_request",
      `The URL could not be fetched. ${messageOf(error)} Check it, or upload the file.`,
    );
  }
}

// A document's URL is stored in each chunk, and so reaches prompts. Its query may hold a key under any name.

/** Parameters that only say which page is meant. A long value is more likely to be a key. */
const PAGE_PARAM = /^(id|p|page|page_?id|article|doc|title|v|version|lang|hl|format)$/i;
const MAX_VALUE_CHARS = 15;

const isPageParam = ([name, value]: [string, string]) => PAGE_PARAM.test(name) && value.length <= MAX_VALUE_CHARS;

/** The URL without what may be a signature, a token or a session. */
export function citableUrl({ origin, pathname, searchParams }: URL): string {
  const query = new URLSearchParams([...searchParams].filter(isPageParam)).toString();
  return origin + pathname.replace(/;[^/]*/g, "") + (query && `?${query}`);
}

/** Distinguishes URLs that `citableUrl` makes equal. Empty if it removes nothing. */
export function queryTag({ pathname, search, searchParams }: URL): string {
  const isComplete = !pathname.includes(";") && [...searchParams].every(isPageParam);
  return isComplete ? "" : `#${sha256(pathname + search).slice(0, 8)}`;
}
