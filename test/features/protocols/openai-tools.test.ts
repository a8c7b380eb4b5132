import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const { completions } = new OpenAI({ baseURL: `${holdfast.url}/v1`, apiKey: holdfast.adminToken }).chat;

const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tool = (name) => ({ type: "function", function: { name, description: "Looks it up", parameters } });
const user = (content) => ({ role: "user", content });
const weather = (city = "Oslo") => calling("weather", { city });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

const request = ({ name }, more) => ({ model: name, messages: [user("Go.")], tools: [tool("weather")], ...more });
const plain = async (agent, more = {}) => (await completions.create(request(agent, more))).choices[0];
const streamed = async (agent, more = {}) =>
  (await completions.stream(request(agent, more)).finalChatCompletion()).choices[0];
const refusal = (promise) => promise.catch((error) => error);

const offered = (agent) => agent.calls.at(-1).tools.map(({ name }) => name);
const callsIn = ({ message }) =>
  message.tool_calls.map(({ function: call }) => [call.name, JSON.parse(call.arguments)]);
/** The history that a client sends once it has run a reply's calls. */
const afterRunning = ({ message }, asked = "Go.") => [
  user(asked),
  message,
  ...message.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "Sleet" })),
];

describe.each([
  ["a plain completion", plain],
  ["a streamed completion", streamed],
])("%s", (_, complete) => {
  test("ends with the calls of the client's tools, and the next has their results", async () => {
    const both = { ...together(weather("Oslo"), weather("Łódź")), text: "Looking." };
    const agent = await holdfast.agent({ tools: ["read_file"] }, sequence(both, "Stay in."));
    const first = await complete(agent);
    expect(first).toMatchObject({ finish_reason: "tool_calls", message: { content: "Looking." } });
    expect(callsIn(first)).toEqual([
      ["weather", { city: "Oslo" }],
      ["weather", { city: "Łódź" }],
    ]);
    expect([offered(agent), agent.calls.length]).toEqual([["read_file", "weather"], 1]);

    const second = await complete(agent, { messages: afterRunning(first) });
    expect(second).toMatchObject({ finish_reason: "stop", message: { content: "Stay in." } });
    const { id } = first.message.tool_calls[1];
    expect(agent.calls[1].input).toContain(`name="weather" id="${id}">\n{"city":"Łódź"}`);
    expect(agent.calls[1].input).toContain(`role="tool_result" id="${id}">\nSleet`);
  });

  test("meets a `tool_choice` that names a tool, with no words that came instead", async () => {
    const agent = await holdfast.agent({ tools: [] }, sequence("It may rain.", weather()));
    const tool_choice = { type: "function", function: { name: "weather" } };
    const choice = await complete(agent, { tools: [tool("tides"), tool("weather")], tool_choice });
    expect([callsIn(choice), choice.message.content]).toEqual([[["weather", { city: "Oslo" }]], ""]);
    expect(offered(agent)).toEqual(["weather"]);
  });

  test("answers `functions` with one `function_call`, and the next run knows what the agent did", async () => {
    const reply = sequence(together(refund(10), weather(), weather("Rome")), "Done.");
    const { agent } = await refundAgent(holdfast, { reply, permission_mode: "yolo" });
    const legacy = { tools: undefined, functions: [tool("weather").function] };
    const { message, finish_reason } = await complete(agent, legacy);
    expect([finish_reason, message.function_call]).toMatchObject(["function_call", { arguments: '{"city":"Oslo"}' }]);

    const messages = [user("Go."), message, { role: "function", name: "weather", content: "Sleet" }];
    await complete(agent, { ...legacy, messages });
    expect(agent.calls[1].input).toMatch(/name="refund">\n{"amount":10}.*name="weather">\nSleet/s);
  });

  test("ends at a `stop` sequence", async () => {
    const agent = await holdfast.agent({}, "Action: look\nObservation: made up");
    expect((await complete(agent, { stop: ["\nObservation", "up"] })).message.content).toBe("Action: look");
  });
});

test("a model that will not make a required call fails the run", async () => {
  const agent = await holdfast.agent({}, "No.");
  expect(await refusal(plain(agent, { tool_choice: "required" }))).toMatchObject({ code: "invalid_output" });
  expect(agent.calls).toHaveLength(3);
});

test("`none` offers none of the client's tools, and `parallel_tool_calls: false` gives one call", async () => {
  const agent = await holdfast.agent({ tools: [] }, sequence("Hello.", together(weather(), weather("Rome"))));
  await plain(agent, { tool_choice: "none" });
  expect(offered(agent)).toEqual([]);
  expect(callsIn(await plain(agent, { parallel_tool_calls: false }))).toHaveLength(1);
});

test("a call that does not fit its schema, or that a rule denies, never reaches the client", async () => {
  const hooks = [{ at: "before_tool", script: 'if (event.input.city === "Rome") return { action: "deny" }' }];
  const agent = await holdfast.agent({ hooks }, sequence(weather(7), together(weather("Rome"), weather())));
  expect(callsIn(await plain(agent))).toEqual([["weather", { city: "Oslo" }]]);
  expect(agent.calls[1].results).toEqual([expect.stringMatching(/^invalid_tool_input/)]);
});

test("a client's tool with the name of one of the agent's shadows nothing", async () => {
  const { agent, server } = await refundAgent(holdfast, { reply: refund(10) });
  const { code, error } = await refusal(plain(agent, { tools: [tool("refund")] }));
  expect([code, server.hits]).toEqual(["approval_required", []]);
  await holdfast.cancel(error.details.run_id);

  const alias = offered(agent).find((name) => name.startsWith("client_refund"));
  agent.reply(calling(alias, { city: "Oslo" }));
  expect(callsIn(await plain(agent, { tools: [tool("refund")] }))).toEqual([["refund", { city: "Oslo" }]]);
});

test("`required_tools` holds for a run that ends with a call, and counts the earlier runs of the same request", async () => {
  const { agent, server } = await refundAgent(holdfast, {
    reply: sequence(weather("Rome"), refund(10), weather(), "Done."),
    answer: () => ({ body: "Refund 77 made" }),
    permission_mode: "yolo",
    review: { required_tools: ["refund"], max_revisions: 1 },
  });
  const first = await plain(agent);
  expect([callsIn(first), server.hits.length]).toEqual([[["weather", { city: "Oslo" }]], 1]);

  expect((await plain(agent, { messages: afterRunning(first) })).message.content).toBe("Done.");
  expect(agent.calls.at(-1).input).toContain("Refund 77 made");
  const other = await refusal(plain(agent, { messages: afterRunning(first, "Something else.") }));
  expect([other.code, server.hits.length]).toEqual(["review_rejected", 1]);
});

test("`max_calls` counts over the runs of one request", async () => {
  const reply = sequence(together(refund(10), weather()), refund(10), "Done.");
  const { agent, server } = await refundAgent(holdfast, { reply, tool: { max_calls: 1 }, permission_mode: "yolo" });
  await plain(agent, { messages: afterRunning(await plain(agent)) });
  expect([agent.calls[2].results, server.hits.length]).toEqual([[expect.stringContaining("max_calls")], 1]);
});

test("a demand that cannot be met is refused by its field, before any model call", async () => {
  const agent = await holdfast.agent();
  for (const [more, field] of [
    [{ tools: undefined, tool_choice: "required" }, "tool_choice"],
    [{ tool_choice: { type: "function", function: { name: "read_file" } } }, "tool_choice"],
    [{ tool_choice: { type: "custom", custom: { name: "weather" } } }, "tool_choice"],
    [{ tools: undefined, function_call: { name: "weather" } }, "function_call"],
    [{ tools: [{ type: "web_search" }] }, "tools.0.type"],
    [{ tools: [tool("a b")] }, "tools.0.function.name"],
    [{ tools: [tool("a"), tool("a")] }, "tools"],
    [{ tools: Array.from({ length: 128 }, (_, n) => tool(`t${n}`)) }, "tools"],
    [{ n: 2 }, "n"],
    [{ logprobs: true }, "logprobs"],
    [{ modalities: ["audio"] }, "modalities.0"],
  ])
    expect(await refusal(plain(agent, more))).toMatchObject({
      status: 400,
      message: expect.stringContaining(`400 ${field}: `),
    });
  expect(agent.calls).toEqual([]);
});

test("a tool whose parameters are any object gets whatever the model writes", async () => {
  const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];
  expect(callsIn(await plain(await holdfast.agent({}, weather()), { tools }))).toEqual([["weather", { city: "Oslo" }]]);
});
