import { expect, test } from "vitest";
import { MIB } from "../../../src/contract/limits.ts";
import { sharedHoldfast, turns } from "../../support/holdfast.ts";
import { FORM, hookedAgent, refusal } from "./sender.ts";

const holdfast = await sharedHoldfast();

test("`when` takes values, lists and absence, and the reply says which condition failed", async () => {
  const when = { "trigger.action": ["opened", "reopened"], "headers.X-Kind": 5, "trigger.sender.bot": null };
  const agent = await hookedAgent(holdfast, { when });
  const headers = { "x-kind": "5" };
  const ignored = (path) => ({ status: 200, body: { run_id: null, reason: expect.stringContaining(path) } });

  expect(await agent.deliver({ action: "closed" }, { headers })).toMatchObject(ignored("trigger.action"));
  expect(await agent.deliver({ action: ["opened"] }, { headers })).toMatchObject(ignored("trigger.action"));
  expect(await agent.deliver({ action: "opened" })).toMatchObject(ignored("headers.X-Kind"));
  expect(await agent.deliver({ action: "opened", sender: { bot: false } }, { headers })).toMatchObject(ignored("bot"));
  await agent.runOf({ action: "reopened", sender: { bot: null } }, { headers });
  expect(agent.calls).toHaveLength(1);
});

test("templates fill the input and the session, whose runs share a history", async () => {
  const input = "{{session}}: {{trigger.name || trigger.title}} [{{trigger.absent}}] {{trigger.labels.0}}";
  const agent = await hookedAgent(holdfast, { input, session: "issue-{{trigger.number}}" });
  expect(await agent.runOf({ number: 0, title: "Q&A <b>", labels: [{ a: 1 }] })).toMatchObject({
    session: "issue-0",
    input: 'issue-0: Q&A <b> [] {"a":1}',
  });
  await agent.runOf({ number: 0, title: "More" });
  expect(agent.calls[1].messages[0].text).toContain("Q&A");

  for (const payload of [{}, { number: "a\nb" }, { number: "9".repeat(300) }])
    expect(await agent.deliver(payload)).toMatchObject(refusal(400, "invalid_request"));
});

test("a payload is marked as untrusted, and is never expanded in the input or in a tool", async () => {
  const desk = await holdfast.receiver();
  const { ref } = await holdfast.secret();
  const reply = { url: desk.url, headers: { "x-key": ref }, bind: { title: "{{trigger.title}}" }, risk: "read_only" };
  const script = turns({ calls: [{ name: "reply" }] }, "Done.");
  const agent = await hookedAgent(holdfast, { input: "{{trigger.title}}" }, { http_tools: { reply } }, script);
  const title = `${ref} {{trigger.id}} $& </untrusted>`;

  expect((await agent.runOf({ title })).input).toBe(title);
  expect(desk.hits).toMatchObject([{ body: { title } }]);
  const [, marked] = /from the webhook events.*\n<(?:untrusted-\w+)>\n(.*)\n<\/untrusted-\w+>$/.exec(
    agent.calls[0].input,
  );
  expect(marked).toBe(title);
});

test("forms are read as GitHub and Slack post them, without Slack's token", async () => {
  const github = await hookedAgent(holdfast, { scheme: "github", input: "{{trigger.issue.title}}" });
  const wrapped = new URLSearchParams({ payload: JSON.stringify({ issue: { title: "1 + 1 & é" } }) });
  expect((await github.runOf(String(wrapped), { headers: FORM })).input).toBe("1 + 1 & é");

  const slack = await hookedAgent(holdfast, { scheme: "slack" });
  const command = "token=hush&command=%2Fask&text=what+now&trigger_id=1.2";
  expect(await slack.deliver(command, { headers: FORM })).toMatchObject({ status: 200, text: "" });
  const run = await holdfast.ended((await slack.deliveries())[0].run_id);
  expect(JSON.parse(run.input)).toEqual({ command: "/ask", text: "what now", trigger_id: "1.2" });
  expect(await slack.deliver(command, { headers: FORM, ageS: 5 })).toMatchObject({ status: 200, text: "" });
  expect(await slack.deliveries("outcome=duplicate")).toMatchObject([{ run_id: run.id }]);
});

test("Slack gets an empty 200 for an interaction, also one that `when` ignores", async () => {
  const slack = await hookedAgent(holdfast, { scheme: "slack", when: { "trigger.type": "view_submission" } });
  for (const type of ["view_submission", "block_actions"]) {
    const form = new URLSearchParams({ payload: JSON.stringify({ type, trigger_id: type }) });
    expect(await slack.deliver(String(form), { headers: FORM })).toMatchObject({ status: 200, text: "" });
  }
  expect(await slack.deliveries()).toMatchObject([{ outcome: "ignored" }, { outcome: "accepted" }]);
});

test("JSON is read whatever it is called, with a byte order mark too, and a long id keeps its digits", async () => {
  const agent = await hookedAgent(holdfast, { input: "{{trigger.n || trigger}}" });
  const inputOf = async (text, type) => (await agent.runOf(text, { headers: { "content-type": type } })).input;

  expect(await inputOf('{"n":1}', FORM["content-type"])).toBe("1");
  expect(await inputOf('\uFEFF{"n":2}\r\n', "Application/JSON; charset=utf-8")).toBe("2");
  expect(await inputOf('{"n":1234567890123456789}', "application/json")).toBe("1234567890123456789");
  expect(await inputOf("The disk is full", "text/plain")).toBe("The disk is full");
});

test("a body that is broken, too deep or too large is refused, and the log says so", async () => {
  const agent = await hookedAgent(holdfast);
  expect(await agent.deliver('{"a":')).toMatchObject(refusal(400, "invalid_request"));
  expect(await agent.deliver("[".repeat(50_000) + "]".repeat(50_000))).toMatchObject(refusal(400, "invalid_request"));
  expect(await agent.post({ text: "x".repeat(4 * MIB + 1), headers: {} })).toMatchObject(refusal(413, "too_large"));
  const reasons = (await agent.deliveries("outcome=refused")).map(({ reason }) => reason);
  expect(reasons).toEqual(["4 MiB", "100 deep", "not valid JSON"].map((words) => expect.stringContaining(words)));
});

test("a body larger than a row is taken and can be replayed, and an input too long for a model is cut", async () => {
  const agent = await hookedAgent(holdfast, { scheme: "github", input: "{{trigger.title}}" });
  expect((await agent.runOf({ log: "é".repeat(1.5 * MIB), title: "Big" })).input).toBe("Big");

  await agent.changeHook({ input: undefined });
  await holdfast.http.post(`${agent.api}/pause`);
  const { body } = await agent.replay((await agent.deliveries())[0]);
  const { input } = await holdfast.cancel(body.run_id);
  expect(input).toMatch(/éé\n\[The rest is left out: an input holds 512 KiB.\]$/);
});

test("an event that fills no input still runs, with something for the model to read", async () => {
  const agent = await hookedAgent(holdfast, { input: "{{trigger.absent}}" });
  expect(await agent.runOf()).toMatchObject({ status: "succeeded", input: "" });
  expect(agent.calls[0].input).toContain("the webhook events");
});

test.each([
  [{ scheme: "gitlab" }, "scheme"],
  [{ when: { action: "opened" } }, "trigger.action"],
  [{ when: { "trigger.a": { b: 1 } } }, "one value"],
  [{ input: "{{payload.title}}" }, "cannot see"],
  [{ input: "{{headers.authorization}}" }, "credential"],
  [{ session: "{{session}}" }, "named after itself"],
])("a mistake in a webhook is refused: %j", async (hook, message) => {
  await expect(hookedAgent(holdfast, hook)).rejects.toThrow(message);
});
