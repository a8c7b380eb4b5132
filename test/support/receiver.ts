import { buffer } from "node:stream/consumers";
import { listen } from "./loopback.ts";

/**
 * A server that records each request in `hits` as `{method, path, query, headers, text, body, aborted}`.
 * `answer` is `{status, headers, body}` or a function, which may be async, from the hit and its index to that.
 * A string or bytes go out as they are, any other body as JSON; `{drop: true}` cuts the connection.
 */
export async function startReceiver(answer = {}) {
  const hits = [];

  const server = await listen(async (request, response) => {
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const { method, headers } = request;
    const { pathname, searchParams } = new URL(`http://receiver${request.url}`);
    const text = bytes.toString();
    const body = text !== "" && headers["content-type"]?.includes("json") ? JSON.parse(text) : text;
    const hit = {
      method,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers,
      text,
      body,
      aborted: false,
    };
    response.on("close", () => {
      hit.aborted = !response.writableEnded;
    });
    hits.push(hit);

    respond(response, typeof answer === "function" ? await answer(hit, hits.length - 1) : answer);
  });
  return { ...server, hits };
}

function respond(response, { status = 200, headers = {}, body = { ok: true }, drop = false } = {}) {
  if (drop) return response.destroy();
  const isRaw = typeof body === "string" || body instanceof Uint8Array;
  response.setHeader("content-type", isRaw ? "text/plain; charset=utf-8" : "application/json");
  response.writeHead(status, headers).end(isRaw ? body : JSON.stringify(body));
}
