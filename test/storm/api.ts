import { setTimeout as sleep } from "node:timers/promises";
import { createHttp } from "../support/http.ts";

const RETRY_TIMEOUT_MS = 120_000;

/** A client that retries each request until it gets a response, because the server keeps being killed. */
export function createApi({ url, token, faults, signal }) {
  const http = createHttp({ url, token });

  /** Returns the body. Throws on a 4xx status, unless it is in `allow`. */
  async function send(method, path, body, { allow = [], headers } = {}) {
    const deadlines = [];
    for (;;) {
      // The timeout starts again after each restart of the process.
      deadlines[faults.generation] ??= AbortSignal.timeout(RETRY_TIMEOUT_MS);
      const deadline = deadlines[faults.generation];
      const options = { headers, signal: AbortSignal.any([signal, deadline]) };
      const reply = await http.send(method, path, body, options).catch((error) => ({ text: error.message }));
      if (reply.status < 300) return reply.body;
      if (allow.includes(reply.status)) return undefined;
      if (reply.status < 500 || deadline.aborted)
        throw new Error(`${method} ${path}: ${reply.status ?? "no answer"}, ${reply.text}`);
      await sleep(200, undefined, { signal });
    }
  }

  async function list(path) {
    const items = [];
    const first = `${path}${path.includes("?") ? "&" : "?"}limit=500`;
    for (let next = first; next; ) {
      const page = await send("GET", next);
      items.push(...page.items);
      next = page.next_cursor && `${first}&cursor=${encodeURIComponent(page.next_cursor)}`;
    }
    return items;
  }

  return {
    http,
    list,
    get: (path, options?) => send("GET", path, undefined, options),
    post: (path, body?, options?) => send("POST", path, body, options),
    put: (path, body) => send("PUT", path, body),
  };
}
