import { createParser } from "eventsource-parser";

/**
 * Untyped requests that never throw for a status: each gives `{status, headers, body, text, bytes}`, where `body` is
 * parsed if it is JSON, and a list of `{id, event, data}` if it is an event stream. A string or bytes go out as they
 * are, anything else as JSON. The last argument is `{headers, token, signal}`; `token: null` sends none.
 */
export function createHttp({ url, token: defaultToken }) {
  async function send(method, path, body, { headers = {}, token = defaultToken, signal } = {}) {
    const sent = new Headers(headers);
    if (token !== null && !sent.has("authorization")) sent.set("authorization", `Bearer ${token}`);
    if (body !== undefined && !sent.has("content-type")) sent.set("content-type", "application/json");
    const isRaw = typeof body === "string" || body instanceof Uint8Array;

    const response = await fetch(url + path, {
      method,
      headers: sent,
      body: isRaw ? body : JSON.stringify(body),
      redirect: "manual",
      signal,
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString();
    return { status: response.status, headers: response.headers, body: parse(response, text), text, bytes };
  }

  return {
    send,
    get: (path, options?) => send("GET", path, undefined, options),
    delete: (path, options?) => send("DELETE", path, undefined, options),
    post: (path, body?, options?) => send("POST", path, body, options),
    put: (path, body, options?) => send("PUT", path, body, options),
    patch: (path, body, options?) => send("PATCH", path, body, options),
  };
}

function parse({ headers }, text) {
  const type = headers.get("content-type") ?? "";
  if (type.includes("json") && text !== "") return JSON.parse(text);
  if (!type.startsWith("text/event-stream")) return text;

  const events = [];
  const onEvent = ({ id, event, data }) => events.push({ id: Number(id), event, data: JSON.parse(data) });
  createParser({ onEvent }).feed(text);
  return events;
}
