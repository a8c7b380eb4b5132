import { expect, test } from "vitest";
import { ApiError, createClient } from "../../../src/sdk/client/index.ts";

/** A client that records its requests and returns these responses in order. */
function clientOf(...replies) {
  const sent = [];
  const client = createClient({
    url: "https://holdfast.test/",
    token: "secret",
    async fetch(url, init) {
      sent.push({ url, ...init, headers: Object.fromEntries(init.headers) });
      const reply = replies.shift();
      if (reply instanceof Error) throw reply;
      return reply instanceof Response ? reply : Response.json(reply);
    },
  });
  return { client, sent };
}

test("a request carries its method, token, headers and JSON body", async () => {
  const { client, sent } = clientOf({ id: "r1" });
  const run = await client.request("POST /v1/agents/{agent}/runs", {
    params: { agent: "triage" },
    body: { input: "Hi" },
    headers: { "Idempotency-Key": "k" },
  });

  expect(run).toEqual({ id: "r1" });
  expect(sent[0]).toMatchObject({
    method: "POST",
    url: "https://holdfast.test/v1/agents/triage/runs",
    body: '{"input":"Hi"}',
    headers: { authorization: "Bearer secret", "content-type": "application/json", "idempotency-key": "k" },
  });
});

test("a path keeps its slashes, while any other value stays one segment", async () => {
  const { client, sent } = clientOf(new Response("bytes"));
  const params = { agent: "a/b", path: "memory/50% off?#é $&.md" };
  const response = await client.raw("GET /v1/agents/{agent}/files/{path}", { params, query: { version: undefined } });

  expect(await response.text()).toBe("bytes");
  expect(sent[0].url).toBe("https://holdfast.test/v1/agents/a%2Fb/files/memory/50%25%20off%3F%23%C3%A9%20%24%26.md");
});

test.each(["", ".", "..", "a/../../b", "a//b"])(
  "the path %j is refused, since it would reach another route",
  async (path) => {
    const { client, sent } = clientOf();
    const reading = client.raw("GET /v1/agents/{agent}/files/{path}", { params: { agent: "a", path } });

    await expect(reading).rejects.toMatchObject({ code: "invalid_request" });
    expect(sent).toEqual([]);
  },
);

test("an error response becomes an ApiError with the API's status, code, message and details", async () => {
  const error = { code: "conflict", message: "Read it again.", details: ["a.md"] };
  const { client } = clientOf(Response.json({ error }, { status: 409 }));
  const thrown = await client.request("GET /v1/settings").catch((caught) => caught);

  expect(thrown).toBeInstanceOf(ApiError);
  expect(thrown).toMatchObject({ status: 409, ...error });
});

test.each([200, 502])("a non-Holdfast response with status %i is reported as unexpected_reply", async (status) => {
  const { client } = clientOf(new Response("<html>", { status }));
  await expect(client.request("GET /v1/settings")).rejects.toMatchObject({ status, code: "unexpected_reply" });
});

test("a network failure names the URL and the reason", async () => {
  const { client } = clientOf(new TypeError("fetch failed", { cause: new Error("ECONNREFUSED") }));
  await expect(client.request("GET /v1/settings")).rejects.toMatchObject({
    status: 0,
    code: "unreachable",
    message: "No response from https://holdfast.test (ECONNREFUSED).",
  });
});

test("an aborted request throws the signal's reason", async () => {
  const reason = new Error("enough");
  const { client } = clientOf(reason);
  await expect(client.request("GET /v1/settings", { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
});

test("a list is read a page at a time, with its filter on every page", async () => {
  const { client, sent } = clientOf({ items: [1, 2], next_cursor: "c&1" }, { items: [3], next_cursor: null });
  const items = client.items("GET /v1/runs", { query: { agent: "a", limit: 2 } });

  expect([(await items.next()).value, (await items.next()).value]).toEqual([1, 2]);
  expect(sent).toHaveLength(1);
  expect(await Array.fromAsync(items)).toEqual([3]);
  expect(sent[1].url).toBe("https://holdfast.test/v1/runs?agent=a&limit=2&cursor=c%261");
});

test("whitespace around the URL and token is trimmed, and invalid values are rejected immediately", async () => {
  const sent = [];
  const fetch = async (url, { headers }) => new Response(String(sent.push(url, headers.get("authorization"))));
  await createClient({ url: "https://holdfast.test/\r\n", token: "\uFEFFsecret\r\n", fetch }).raw("GET /v1/me");
  expect(sent).toEqual(["https://holdfast.test/v1/me", "Bearer secret"]);

  expect(() => createClient({ url: "localhost:8787", token: "secret" })).toThrow("http://");
  expect(() => createClient({ url: "https://holdfast.test", token: "sec\nret" })).toThrow(/^`token` has/);
  expect(() => createClient({ url: "https://holdfast.test", token: "sec ret" })).toThrow(/^`token` has/);
});
