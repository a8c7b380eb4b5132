import { setTimeout as sleep } from "node:timers/promises";
import { createHttp } from "../support/http.ts";

const GIVE_UP_MS = 120_000;

/** A client that sends a request again until it has an answer, as one must whose server keeps dying. */
export function createApi({ url, token, weather, signal }) {
  const http = createHttp({ url, token });

  /** Gives the body. A refusal throws, unless its status is among `allow`. */
  async function send(method, path, body, { allow = [], headers } = {}) {
    const deadlines = [];
    for (;;) {
      // Each life of the process gets the whole time.
      deadlines[weather.life] ??= AbortSignal.timeout(GIVE_UP_MS);
      const deadline = deadlines[weather.life];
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
