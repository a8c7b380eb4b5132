import { describe, expect, test } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";
import { uniqueName } from "../support/names.ts";
import { sse } from "./harness.ts";

const holdfast = await startHoldfast();

const answer = (usage = {}) => ({
  body: sse({
    choices: [{ delta: { content: "Done." }, finish_reason: "stop" }],
    usage: { prompt_tokens: 1000, completion_tokens: 100, ...usage },
  }),
});

/** A Chat Completions server with these other routes, as a provider. `calls` are the model calls that it gets. */
async function serve(routes, entry, { name = uniqueName("host"), usage = {} } = {}) {
  const server = await holdfast.receiver(({ path }) => {
    if (path === "/v1/chat/completions") return answer(usage);
    return path in routes ? { body: routes[path].call?.() ?? routes[path] } : { status: 404 };
  });
  await holdfast.settings({ providers: { [name]: { base_url: `${server.url}/v1`, ...entry } } });
  return { name, hits: server.hits, calls: () => server.hits.filter(({ path }) => path === "/v1/chat/completions") };
}

const LOCAL = { protocol: "openai-chat", local: true };

function ollama() {
  const models = [];
  return {
    "/api/show": { capabilities: ["completion", "tools"], model_info: { "llama.context_length": 131_072 } },
    "/api/generate": () => ({ done: models.push({ name: "m:latest", context_length: 3000 }) > 0 }),
    "/api/ps": () => ({ models }),
  };
}

describe("a local server", () => {
  test.for([
    ["llama.cpp", { "/props": { default_generation_settings: { n_ctx: 3000 } } }],
    ["Ollama", ollama()],
    [
      "LM Studio",
      {
        "/api/v1/models": { models: [{ key: "m", loaded_instances: [{ id: "m", config: { context_length: 3000 } }] }] },
      },
    ],
    [
      "vLLM",
      {
        "/v1/models": {
          data: [
            { id: "other", max_model_len: 9 },
            { id: "m", max_model_len: 3000 },
          ],
        },
      },
    ],
  ])("such as %s needs no price, and its own window applies", async ([, routes]) => {
    const server = await serve(routes, LOCAL);
    const agent = await holdfast.agent({ model: `${server.name}/m`, tools: [], context_window: 50_000 });
    expect(await agent.run()).toMatchObject({ status: "succeeded", cost_usd: 0 });
    expect(server.calls()[0].body.max_tokens).toBeLessThan(3000);

    const { error } = await agent.run("word ".repeat(3000));
    expect(error).toMatchObject({ code: "context_overflow", message: expect.stringContaining("the 3000 of") });
    expect(server.calls()).toHaveLength(1);
  });

  test("whose template has no tools is sent them as text, unless its owner says otherwise", async () => {
    const props = { default_generation_settings: { n_ctx: 8192 }, chat_template_caps: { supports_tools: false } };
    for (const format of [undefined, "native"]) {
      const server = await serve({ "/props": props }, { ...LOCAL, tool_call_format: format });
      await (await holdfast.agent({ model: `${server.name}/m` })).run();
      const [{ body }] = server.calls();
      expect(["tools" in body, body.messages[0].content.includes("<tools>")]).toEqual([Boolean(format), !format]);
    }
  });

  test("with a small window gets only as much of the memory as leaves room to work", async () => {
    const server = await serve(ollama(), LOCAL);
    const note = (name) => [
      `memory/user_${name}.md`,
      `---\nname: ${name}\ntype: user\npinned: true\n---\n${"A fact. ".repeat(900)}`,
    ];
    const agent = await holdfast.agent(
      { model: `${server.name}/m`, tools: [] },
      "",
      Object.fromEntries([..."abcde"].map(note)),
    );
    expect(await agent.run()).toMatchObject({ status: "succeeded" });
    expect(server.calls()[0].body.messages[0].content).toContain("A fact.");
  });

  test("that has silently cut a prompt to its window fails the run", async () => {
    const server = await serve(ollama(), LOCAL, { usage: { prompt_tokens: 3000 } });
    const run = await (await holdfast.agent({ model: `${server.name}/m`, tools: [] })).run();
    expect(run).toMatchObject({ status: "failed", error: { code: "context_overflow" } });
  });
});

describe("a router", () => {
  async function routed(usage, entry = {}) {
    await holdfast.http.put("/v1/secrets/OPENROUTER_API_KEY", { value: "key" });
    await holdfast.settings({ providers: { openrouter: null } });
    const server = await serve({}, entry, { name: "openrouter", usage });
    const run = await (await holdfast.agent({ model: "openrouter/anthropic/claude-haiku-4.5" })).run();
    const [call] = await holdfast.list(`/v1/runs/${run.id}/calls`);
    return { run, call, body: server.calls()[0].body };
  }

  test("is told the most that a host may charge, which the hold covers, and its own bill is what is charged", async () => {
    const { run, call, body } = await routed({ cost: 0.0017 });
    expect(body).toMatchObject({ provider: { max_price: { prompt: 1.25, completion: 6.25 } }, cache_control: {} });
    expect(call.held_usd).toBeGreaterThan((4000 * 6.25 + JSON.stringify(body).length * 1.25 * 1.25) / 1e6);
    expect(run).toMatchObject({ cost_usd: 0.0017, cost_estimated: false });
    expect(call.request).toEqual(body);
  });

  test("adds the host's bill where the owner has brought their own key", async () => {
    const { run } = await routed({ cost: 0.0001, is_byok: true, cost_details: { upstream_inference_cost: 0.002 } });
    expect(run.cost_usd).toBe(0.0021);
  });

  test.for(["anthropic", "openai-responses"])("is told the same limit over %s", async (protocol) => {
    const server = await holdfast.receiver({ status: 400 });
    await holdfast.settings({ providers: { openrouter: { protocol, base_url: server.url } } });
    await (await holdfast.agent({ model: "openrouter/anthropic/claude-haiku-4.5" })).run();
    expect(server.hits.at(-1).body.provider).toEqual({ max_price: { prompt: 1.25, completion: 6.25 } });
  });

  test("keeps the owner's routing, and the lower of the two limits", async () => {
    const provider = { zdr: true, max_price: { prompt: 1.1, completion: 50 } };
    const { body } = await routed({}, { extra_body: { provider } });
    expect(body.provider).toEqual({ zdr: true, max_price: { prompt: 1.1, completion: 6.25 } });
  });
});

test("Gemini is sent a PDF as an image URL", async () => {
  await holdfast.http.put("/v1/secrets/GEMINI_API_KEY", { value: "key" });
  const server = await serve({}, {}, { name: "gemini" });
  const attachments = [{ media_type: "application/pdf", base64: btoa("%PDF-1.4\n%%EOF") }];
  await (await holdfast.agent({ model: "gemini/gemini-2.5-flash" })).run("Read it.", { attachments });
  expect(server.calls()[0].body.messages[1].content[0].image_url.url).toMatch(/^data:application\/pdf;base64,/);
});

describe("a provider's headers", () => {
  test("are sent with their secrets, also to a built-in provider, whose key stays the environment's", async () => {
    const secret = await holdfast.secret("wrkspc_1\n");
    await holdfast.settings({ providers: { anthropic: { headers: { "Anthropic-Workspace-Id": secret.ref } } } });
    const agent = await holdfast.agent();
    await agent.run();
    await agent.helpers(["One"]);
    expect(agent.calls.map(({ headers }) => headers["anthropic-workspace-id"])).toEqual(["wrkspc_1", "wrkspc_1"]);
  });

  test("fail a run before any call if their secret is not set, and a key's final line break is ignored", async () => {
    const key = await holdfast.secret("sk-1\r\n");
    const server = await serve({}, { ...LOCAL, api_key_secret: key.name, headers: { "x-team": "${secrets.LATER}" } });
    const agent = await holdfast.agent({ model: `${server.name}/m` });
    expect((await agent.run()).error.message).toContain("holdfast secrets set LATER");
    expect(server.hits).toEqual([]);

    await holdfast.http.put("/v1/secrets/LATER", { value: "blue" });
    await agent.run();
    expect(server.calls()[0].headers).toMatchObject({ authorization: "Bearer sk-1", "x-team": "blue" });
  });

  test.for([
    [{ headers: { Host: "example.com" } }, "headers"],
    [{ headers: { "x-a": "one\r\nx-b: two" } }, "one line"],
    [{ headers: { "x-a": " " } }, "not blank"],
    [{ headers: { "x-a": "${secret.KEY}" } }, "${secrets.NAME}"],
    [{ base_url: "https://example.com" }, "protocol"],
  ])("and other changes to a built-in provider are refused if they are %j", async ([openai, words]) => {
    const { status, body } = await holdfast.http.patch("/v1/settings", { providers: { openai } });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(words)]);
  });
});
