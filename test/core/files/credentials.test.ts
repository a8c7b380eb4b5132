import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";

const holdfast = await sharedHoldfast();
const KEY = "sk-test-4f9a1c77e2b04d6a";
const url = "http://127.0.0.1:1/api";

const commit = (config) =>
  holdfast.http.post(`/v1/agents/${uniqueName("agent")}/commits`, {
    files: { "agent.yaml": JSON.stringify({ model: "claude-haiku-4-5", ...config }) },
  });

test.each([
  [
    "http_tools.crm.headers.Authorization",
    { http_tools: { crm: { url, headers: { Authorization: `Bearer ${KEY}` } } } },
  ],
  ["mcp_servers.crm.headers.X-Api-Key", { mcp_servers: { crm: { url, headers: { "X-Api-Key": KEY } } } }],
  ["http_tools.crm.url", { http_tools: { crm: { url: `${url}?page=1&api_key=${KEY}` } } }],
  ["alerts.0.url", { alerts: [{ url: `${url}?token=${KEY}` }] }],
])("a key that is written out in %s is refused, and not repeated", async (field, config) => {
  const { status, body } = await commit(config);
  expect([status, body.error.message]).toEqual([422, expect.stringContaining(`${field}: this holds a key`)]);
  expect(JSON.stringify(body)).not.toContain(KEY);
});

test("a header may name a secret, or hold an id or a placeholder", async () => {
  const key = await holdfast.secret();
  const headers = { Authorization: `Bearer ${key.ref}`, "X-Workspace-Id": KEY, "X-Api-Key": "none" };
  expect((await commit({ http_tools: { crm: { url: `${url}?key=${key.ref}`, headers } } })).status).toBe(201);
});
