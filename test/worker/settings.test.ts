import { expect, test } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";

const holdfast = await startHoldfast();
const { http } = holdfast;
const KEY = "gsk_4fT9qLm2Xw8Rb7Nc1Vd6Zs3H";
const provider = (api_key_secret) => ({ protocol: "openai-chat", base_url: "https://llm.example.com", api_key_secret });

test("a patch with a stale If-Match is refused, and changes nothing", async () => {
  const headers = { "if-match": (await http.get("/v1/settings")).headers.get("etag") };
  const alerts = [{ url: "https://first.example.com" }];
  expect((await http.patch("/v1/settings", { alerts }, { headers })).status).toBe(200);
  const late = await http.patch("/v1/settings", { alerts: [{ url: "https://second.example.com" }] }, { headers });
  expect(late).toMatchObject({ status: 409, body: { error: { code: "conflict" } } });
  expect((await http.get("/v1/settings")).body.alerts).toMatchObject(alerts);
  await holdfast.settings({ alerts: [] });
});

test("If-None-Match stores a secret only under a new name", async () => {
  const put = () => http.put("/v1/secrets/ONCE", { value: "v" }, { headers: { "if-none-match": "*" } });
  expect([(await put()).status, (await put()).status]).toEqual([200, 409]);
});

test.each([
  ["a provider", KEY, (key) => ({ providers: { pasted: provider(key) } })],
  ["a provider, with hyphens", "sk-ant-api03-abc", (key) => ({ providers: { pasted: provider(key) } })],
  ["a provider, in upper case", "AKIAQ3EGRW7XN5TBLP2M", (key) => ({ providers: { pasted: provider(key) } })],
  ["a destination", "hunter2", (key) => ({ alerts: [{ url: "https://ops.example.com", secret: key }] })],
  ["a URL", KEY, (key) => ({ tracing: { endpoint: `https://otel.example.com/\${secrets.${key}}` } })],
])("a key in place of a secret's name is refused and never repeated: %s", async (_, key, patchWith) => {
  const refused = await http.patch("/v1/settings", patchWith(key));
  expect(refused.status).toBe(400);
  for (const { text } of [refused, await http.get("/v1/settings"), await http.get("/v1/audit")])
    expect(text).not.toContain(key);
});

test("a secret may be named before it is stored if its name is plain, and afterwards in any case", async () => {
  await holdfast.settings({ providers: { later: provider("LATER_API_KEY") } });
  await http.put("/v1/secrets/myKey", { value: "v" });
  expect((await holdfast.settings({ providers: { later: provider("myKey") } })).providers.later).toEqual(
    provider("myKey"),
  );
});

test("a key is refused as the name of a new secret", async () => {
  const refused = await http.put(`/v1/secrets/${KEY}`, { value: "GROQ_API_KEY" });
  expect(refused.status).toBe(400);
  expect(refused.text).not.toContain(KEY);
});

test.each([
  [`webhooks: {in: {scheme: github, secret: ${KEY}}}`, "webhooks.in.secret"],
  [`alerts: [{url: "https://hooks.slack.com/services/T01/B02/${KEY}", format: slack}]`, "alerts.0.url"],
  [`alerts: [{url: "https://api.telegram.org/bot42:${KEY}/sendMessage?chat_id=1", format: telegram}]`, "alerts.0.url"],
])("agent.yaml cannot gain a credential: %s", async (entry, field) => {
  const files = { "agent.yaml": `model: claude-haiku-4-5\n${entry}` };
  const refused = await http.post("/v1/agents/pasted/commits", { files });
  expect(refused).toMatchObject({ status: 422, text: expect.stringContaining(field) });
  expect(refused.text).not.toContain(KEY);
});

test("only an admin sees the paths of URLs and the values of headers", async () => {
  const alerts = [{ url: `https://hooks.slack.com/services/T01/B02/${KEY}` }, { url: "${secrets.SLACK_URL}" }];
  const headers = { "x-key": KEY, authorization: "Bearer ${secrets.OTEL_KEY}" };
  await holdfast.settings({
    alerts,
    tracing: { endpoint: `https://otel.example.com/?key=${KEY}`, headers },
    providers: { gateway: { protocol: "openai-chat", base_url: `https://me:${KEY}@llm.example.com/${KEY}/v1` } },
  });
  const reader = await holdfast.token(["read"]);
  const { body, text } = await reader.http.get("/v1/settings");
  const whole = (await http.get("/v1/settings")).body;
  const doctor = await reader.http.get("/v1/doctor");
  await holdfast.settings({ alerts: [], tracing: null, providers: { gateway: null } });

  expect(text + doctor.text).not.toContain(KEY);
  expect(body).toMatchObject({
    alerts: [{ url: "https://hooks.slack.com/…" }, alerts[1]],
    tracing: { headers: { ...headers, "x-key": "…" } },
  });
  expect(whole).toMatchObject({ alerts, tracing: { headers } });
});
