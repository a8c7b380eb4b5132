import { expect, test } from "vitest";
import { sse } from "../../models/harness.ts";
import { MODELS, never, startFaultyHoldfast, startHoldfast } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";

const holdfast = await startHoldfast();

const WEATHER = { calls: [{ name: "get_weather", input: { city: "Paris" } }] };
const UNLIMITED = sse({
  choices: [{ delta: { content: "1" }, finish_reason: "stop" }],
  usage: { prompt_tokens: 20, completion_tokens: 900 },
});
const capable = ({ tools, turn }) => (tools.length > 0 && turn === 0 ? WEATHER : "1, 2, 3");

async function check(model, reply = capable, options = {}) {
  holdfast.model.unscripted.reply = reply;
  return (await holdfast.http.post("/v1/models/check", { model }, options)).body;
}
const failed = ({ checks }) => checks.filter(({ ok }) => !ok);
const fails = (name, words) => [{ name, ok: false, message: expect.stringContaining(words) }];

async function modelAt(provider) {
  const name = uniqueName("host");
  const entry = { protocol: "openai-chat", base_url: `${holdfast.model.url}/v1`, ...provider };
  await holdfast.settings({ providers: { [name]: entry }, prices: { [`${name}/m`]: { input: 1, output: 1 } } });
  return `${name}/m`;
}

test.for(Object.values(MODELS))("%s passes, and the fleet and the ledger are charged its bill", async (model) => {
  const spent = async () => (await holdfast.http.get("/v1/budget")).body.daily.spent_usd;
  const before = { spent: await spent(), bill: holdfast.model.bill() };
  const report = await check(model);
  expect(report.checks.map(({ name, ok }) => ok && name).join(" ")).toBe(
    "price key streaming usage output_limit context_window tools",
  );
  expect(report).toMatchObject({ ok: true, cost_usd: (holdfast.model.bill() - before.bill) / 1e9 });
  expect(await spent()).toBeCloseTo(before.spent + report.cost_usd, 9);
  await expect.poll(async () => (await holdfast.http.get("/v1/costs/check")).body.agrees).toBe(true);
});

test.for([
  ["streaming", "one piece", (call) => ({ ...(call.tools.length > 0 ? WEATHER : { text: "1" }), json: true })],
  ["usage", "worst case", (call) => (call.tools.length > 0 ? WEATHER : { text: "1", usage: null })],
  ["output_limit", "900 tokens", (call) => (call.tools.length > 0 ? WEATHER : { raw: UNLIMITED })],
  ["tools", "tool_call_format", () => "It is probably raining."],
  ["tools", "result was refused", (call) => (call.turn > 0 ? { error: { status: 400 } } : capable(call))],
  ["provider", "529", () => ({ error: { status: 529 } })],
])("a fault of %s is named, with what to change: %s", async ([name, words, reply]) => {
  const report = await check(MODELS["openai-chat"], reply);
  expect(report.ok).toBe(false);
  expect(failed(report)).toEqual(fails(name, words));
});

test("a wrong key, a missing one, an unknown provider and a missing price cost nothing", async () => {
  const wrong = await holdfast.secret("sk-wrong");
  for (const [model, name, words] of [
    [await modelAt({ api_key_secret: wrong.name }), "key", "Check the API key"],
    ["groq/llama-3.1-8b-instant", "provider", "holdfast secrets set GROQ_API_KEY"],
    ["nobody/m", "provider", "There is no provider nobody"],
    ["compatible/unlisted", "price", "holdfast settings price compatible/unlisted"],
  ]) {
    const report = await check(model);
    expect([failed(report), report.cost_usd]).toEqual([fails(name, words), 0]);
  }
});

test("the fleet's cap and a pause stop it, and only an admin may ask", async () => {
  const calls = holdfast.model.unscripted.calls.length;
  await holdfast.settings({ budget: { daily_usd: 0 } });
  expect(failed(await check(MODELS.anthropic))).toEqual(fails("budget", "daily cap"));
  await holdfast.settings({ budget: { daily_usd: 25 }, paused: true });
  expect((await check(MODELS.anthropic)).error.code).toBe("conflict");
  await holdfast.settings({ paused: false });
  const { http } = await holdfast.token(["read", "run", "write"]);
  expect((await http.post("/v1/models/check", { model: MODELS.anthropic })).status).toBe(403);
  expect(holdfast.model.unscripted.calls).toHaveLength(calls);
});

test("a repeated Idempotency-Key calls nothing again", async () => {
  const options = { headers: { "idempotency-key": "once" } };
  const first = await check(MODELS.anthropic, capable, options);
  const calls = holdfast.model.unscripted.calls.length;
  expect(await check(MODELS.anthropic, capable, options)).toEqual(first);
  expect(holdfast.model.unscripted.calls).toHaveLength(calls);
});

test("the command adds a server and checks its model, and its exit code says how that went", async () => {
  const key = await holdfast.secret(holdfast.model.key);
  const add = ["models", "add", "mine", `${holdfast.model.url}/v1`, "--local", "--header", `X-Api-Key: ${key.ref}`];
  expect(await holdfast.cli(add)).toMatchObject({ code: 0 });
  expect(await holdfast.cli(add)).toMatchObject({ code: 1, stderr: expect.stringContaining("already") });

  holdfast.model.unscripted.reply = capable;
  const works = { code: 0, stdout: expect.stringMatching(/pass +price +It costs nothing.*mine\/m works/s) };
  expect(await holdfast.cli(["models", "check", "mine/m"])).toMatchObject(works);
  holdfast.model.unscripted.reply = "No.";
  expect(await holdfast.cli(["models", "check", "mine/m"])).toMatchObject({ code: 1 });
});

test.each(["anthropic", "openai", "ollama"])("the command refuses to add a provider named %s", async (name) => {
  const result = await holdfast.cli(["models", "add", name, `${holdfast.model.url}/v1`, "--local"]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("already") });
  expect((await holdfast.http.get("/v1/settings")).body.providers).not.toHaveProperty(name);
});

test("a call that a crash cuts off is charged as an estimate by the sweep", async () => {
  const faulty = await startFaultyHoldfast();
  faulty.model.unscripted.reply = { hold: never };
  const asking = faulty.http.post("/v1/models/check", { model: MODELS.anthropic }).catch(() => {});
  await faulty.model.unscripted.called();
  await faulty.restart();
  await asking;
  await faulty.setClock(Date.now() + 11 * 60_000);
  await faulty.cron();
  const costs = async () => (await faulty.http.get("/v1/costs?group_by=trigger")).body.items;
  await expect.poll(costs).toMatchObject([{ key: "model_check", calls: 1, output_tokens: 48 }]);
  expect((await faulty.http.get("/v1/budget")).body.monthly.held_usd).toBe(0);
});
