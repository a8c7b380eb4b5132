import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { refundAgent } from "../../core/tools/refund-agent.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const failure = (cause) => ({ isError: true, content: [{ text: expect.stringContaining(cause) }] });

describe.each([
  ["2026-07-28", { versionNegotiation: { mode: "auto" } }],
  ["2025-11-25", {}],
])("in the protocol of %s", (version, options) => {
  async function connect(token = holdfast.adminToken) {
    const client = new Client({ name: "test", version: "1" }, options);
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    onTestFinished(() => client.close());
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", holdfast.url), { requestInit }));
    return client;
  }
  const call = (client, { name }, given = { input: "Go." }, more?) => client.callTool({ name, arguments: given }, more);

  test("a token's agents are its tools, which report progress and keep a session", async () => {
    const [own, other] = await Promise.all([holdfast.agent({ description: "Greets" }, "Grüße."), holdfast.agent()]);
    const client = await connect((await holdfast.token(["run"], [own.name])).token);
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    await expect
      .poll(async () => (await client.listTools()).tools)
      .toMatchObject([{ name: own.name, description: "Greets", inputSchema: { required: ["input"] } }]);

    const received = [];
    const onprogress = ({ message }) => received.push(message);
    const result = await call(client, own, { input: "I am Ada.", session: "s" }, { onprogress });
    expect(result.content).toEqual([{ type: "text", text: "Grüße." }]);
    expect(received).toContain("model.started");
    expect((await holdfast.read(result._meta["holdfast/run_id"])).session).toBe("s");

    await expect(call(client, other)).rejects.toMatchObject({ code: -32602 });
    expect(other.calls).toEqual([]);
  });

  test("a cap, an approval and bad input are errors that a model can read", async () => {
    const [client, capped, { agent: asking, server }] = await Promise.all([
      connect(),
      holdfast.agent({ budget: { daily_usd: 0.000001 } }),
      refundAgent(holdfast),
    ]);
    expect(await call(client, capped)).toMatchObject(failure("budget_exceeded: "));
    const inSession = () => call(client, asking, { input: "Go.", session: "s" });
    expect(await inSession()).toMatchObject(failure("approval_required: This needs"));
    expect(await inSession()).toMatchObject(failure("approval_required: This waits for another run"));
    expect(await call(client, asking, { inpt: "Go." })).toMatchObject(failure("did you mean `input`"));
    await expect(call(client, { name: "nobody" })).rejects.toThrow("no agent nobody");
    expect([capped.calls, server.hits]).toEqual([[], []]);
  });

  test("a token without `run` cannot connect", async () => {
    await expect(connect((await holdfast.token(["read"])).token)).rejects.toThrow(/403|scope/);
  });
});

test("a request with no token, from another site's page, too large, malformed or not a POST is refused", async () => {
  const { http } = holdfast;
  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  const headers = { accept: "application/json, text/event-stream" };
  const replies = [
    await http.post("/mcp", ping, { headers, token: null }),
    await http.post("/mcp", ping, { headers: { ...headers, origin: "https://elsewhere.example" } }),
    await http.post("/mcp", "x".repeat(2 ** 21), { headers }),
    await http.post("/mcp", "{", { headers }),
    await http.get("/mcp"),
  ];
  expect(replies.map(({ status }) => status)).toEqual([401, 403, 413, 400, 405]);
});

const callOf = ({ name }, given) => ({
  jsonrpc: "2.0",
  id: 7,
  method: "tools/call",
  params: { name, arguments: { input: "Go.", ...given }, _meta: { progressToken: 1 } },
});

test.each([
  ["application/json", "application/json"],
  ["*/*", "application/json"],
  ["text/event-stream", "text/event-stream"],
])("a client that accepts only %s is answered in %s", async (accept, type) => {
  const agent = await holdfast.agent({}, "Grüße.");
  const reply = await holdfast.http.post("/mcp?transport=http", callOf(agent), { headers: { accept } });
  expect([reply.status, reply.headers.get("content-type")]).toEqual([200, expect.stringContaining(type)]);
  const message = JSON.parse(reply.text.match(/{.*}/g).at(-1));
  expect(message).toMatchObject({ id: 7, result: { content: [{ text: "Grüße." }] } });
});

test.each([null, "", " "])("a `session` of %j is no session", async (session) => {
  const { body } = await holdfast.http.post("/mcp", callOf(await holdfast.agent(), { session }));
  expect(await holdfast.read(body.result._meta["holdfast/run_id"])).toMatchObject({
    status: "succeeded",
    session: null,
  });
});
