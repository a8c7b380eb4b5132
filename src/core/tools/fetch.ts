import { HoldfastError } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";

const MAX_REDIRECTS = 5;
export const MAX_REPLY_BYTES = 16 * MIB;

/** Workers send none of their own, and some APIs refuse a request without one. */
export const USER_AGENT = "Holdfast";
const NOT_CREDENTIALS = ["accept", "user-agent"];

export interface OutboundRequest {
  url: URL;
  method: string;
  headers: Headers;
  body?: string | Uint8Array;
}

export interface BoundedResponse {
  status: number;
  headers: Headers;
  bytes: Uint8Array;
  /** The reply was longer than `maxBytes`. */
  cut: boolean;
  url: URL;
}

interface FetchOptions {
  fetch: typeof fetch;
  signal: AbortSignal;
  timeoutS: number;
  /** Throws to refuse a redirect's target. */
  checkRedirect?: (url: URL, status: number) => void;
  maxBytes?: number;
}

/** A request that is bounded in time, redirects and size. Its body and headers do not follow it to another origin. */
export async function fetchBounded(first: OutboundRequest, options: FetchOptions): Promise<BoundedResponse> {
  const { fetch, checkRedirect, timeoutS, maxBytes = MAX_REPLY_BYTES } = options;
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(new Error(`No complete reply arrived within ${timeoutS} s.`)),
    timeoutS * 1000,
  );
  const signal = AbortSignal.any([options.signal, timeout.signal]);
  try {
    let request = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { url, ...init } = request;
      const response = await fetch(url, { ...init, redirect: "manual", signal });
      const next = redirected(request, response);
      if (!next)
        return { status: response.status, headers: response.headers, url, ...(await readBounded(response, maxBytes)) };
      await response.body?.cancel();
      checkRedirect?.(next.url, response.status);
      if (next.url.origin !== url.origin && next.method !== "GET")
        throw new HoldfastError(
          "tool_failed",
          `The server redirected the ${next.method} to another origin, ${next.url.origin}. It was not sent there.`,
        );
      request = next;
    }
    throw new HoldfastError("tool_failed", `The server redirected more than ${MAX_REDIRECTS} times.`);
  } finally {
    clearTimeout(timer);
  }
}

function redirected(request: OutboundRequest, { status, headers }: Response): OutboundRequest | undefined {
  const location = headers.get("location");
  const url =
    location !== null && [301, 302, 303, 307, 308].includes(status) ? URL.parse(location, request.url.href) : null;
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;

  const repeats = status === 307 || status === 308;
  const sameOrigin = url.origin === request.url.origin;
  const kept = [...request.headers].filter(([name]) =>
    sameOrigin ? repeats || name !== "content-type" : NOT_CREDENTIALS.includes(name),
  );
  return {
    url,
    headers: new Headers(kept),
    method: repeats ? request.method : "GET",
    body: repeats ? request.body : undefined,
  };
}

async function readBounded({ body }: Response, maxBytes: number): Promise<Pick<BoundedResponse, "bytes" | "cut">> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), cut: size > maxBytes };
}
