import { AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { expect, test } from "vitest";
import { decide, refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();

/** What `useChat` runs, with its state in a plain object in place of React's. */
function chatWith({ name }, { token = holdfast.adminToken, id = "chat/1" } = {}) {
  const state = {
    status: "ready",
    messages: [],
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
    snapshot: (value) => structuredClone(value),
  };
  const transport = new DefaultChatTransport({
    api: `${holdfast.url}/v1/agents/${name}/chat`,
    headers: { authorization: `Bearer ${token}` },
  });
  const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;
  return new (class extends AbstractChat {})({ id, state, transport, sendAutomaticallyWhen });
}

const shown = (chat) => chat.lastMessage.parts.filter(({ type }) => type !== "step-start");
const text = (text) => ({ type: "text", text, state: "done" });
const asked = (chat) => shown(chat).find(({ state }) => state === "approval-requested")?.approval.id;

async function answer(chat, response) {
  await chat.addToolApprovalResponse({ id: asked(chat), ...response });
  await expect.poll(() => chat.error ?? chat.lastMessage.metadata.status).toBeDefined();
}

test("a chat is a session, and a message shows the run's thinking, tools, text and cost", async () => {
  const reading = { ...calling("read_file", { path: "agent.yaml" }), thinking: "Hm.", text: "Looking." };
  const agent = await holdfast.agent({}, sequence(reading, "Grüße.", "Ada."));
  const chat = chatWith(agent);
  await chat.sendMessage({ text: "I am Ada." });
  expect(shown(chat)).toMatchObject([
    { type: "reasoning", text: "Hm." },
    text("Looking."),
    { toolName: "read_file", state: "output-available", output: expect.stringContaining(agent.cue) },
    text("Grüße."),
  ]);
  expect(chat.lastMessage.metadata).toMatchObject({ status: "succeeded", cost_usd: agent.billUsd() });

  const files = [{ type: "file", mediaType: "image/png", url: "data:image/png;base64,aW1hZ2Ux" }];
  await chat.sendMessage({ text: "Who am I?", files });
  expect(agent.calls[2].text.match(/I am Ada|aW1hZ2Ux/g)).toEqual(["I am Ada", "aW1hZ2Ux"]);
  expect(await holdfast.read(chat.lastMessage.id)).toMatchObject({ session: "chat/1", output: "Ada." });
});

test("the user approves one call and denies the next, in one message", async () => {
  const { agent, server } = await refundAgent(holdfast, {
    reply: turns({ ...refund(10), text: "On it." }, refund(99), "Done."),
  });
  const chat = chatWith(agent);
  await chat.sendMessage({ text: "Refund." });
  const first = asked(chat);
  expect([chat.status, server.hits]).toEqual(["ready", []]);

  await chat.addToolApprovalResponse({ id: first, approved: true });
  await expect.poll(() => chat.status === "ready" && shown(chat).length).toBe(3);
  await answer(chat, { approved: false, reason: "Too much." });
  expect(shown(chat)).toMatchObject([
    text("On it."),
    { input: { amount: 10 }, state: "output-available" },
    { input: { amount: 99 }, state: "output-denied" },
    text("Done."),
  ]);
  expect([chat.messages.length, server.hits.length]).toEqual([2, 1]);
  expect(agent.calls[2].results.at(-1)).toContain("Too much.");
});

test("a question's answer is the approval's reason", async () => {
  const agent = await holdfast.agent(
    { tools: ["ask_user"] },
    turns(calling("ask_user", { question: "Which?" }), "OK."),
  );
  const chat = chatWith(agent);
  await chat.sendMessage({ text: "Paint it." });
  await answer(chat, { approved: true, reason: "Teal." });
  expect(shown(chat)).toMatchObject([{ toolName: "ask_user", output: expect.stringContaining("Teal.") }, text("OK.")]);
});

test("a hook's approval is shown as a call of its own", async () => {
  const chat = chatWith(await holdfast.agent({ hooks: [{ at: "run_end", script: 'return { action: "ask" }' }] }));
  await chat.sendMessage({ text: "Go." });
  await answer(chat, { approved: true });
  expect(shown(chat)).toMatchObject([{ toolName: "run_end", state: "output-available" }, text("OK.")]);
});

test("a token without `approve` cannot decide, and its stream goes on when somebody else has", async () => {
  const { agent, server } = await refundAgent(holdfast);
  const { token, http } = await holdfast.token(["run"], [agent.name]);
  const chat = chatWith(agent, { token });
  const sent = chat.sendMessage({ text: "Refund." });
  await expect.poll(() => asked(chat)).toBeDefined();

  const approval = { id: asked(chat), approved: true };
  const parts = [{ type: "dynamic-tool", state: "approval-responded", approval }];
  const post = (sender, id) =>
    sender.post(`/v1/agents/${agent.name}/chat`, { id, messages: [{ role: "assistant", parts }] });
  expect([(await post(http, chat.id)).status, (await post(holdfast.http, "another")).status]).toEqual([403, 400]);
  expect(server.hits).toEqual([]);

  await decide(holdfast, approval);
  await sent;
  expect(shown(chat)).toMatchObject([{ state: "output-available", approval: { approved: true } }, text("Done.")]);
});

test("a page that is reloaded resumes the run, without the text of a call that broke off", async () => {
  const midway = gate();
  const agent = await holdfast.agent(
    {},
    sequence({ text: "Wrong start.", cut: "text" }, { text: "Right answer.", stall: { until: midway.wait() } }),
  );
  const chat = chatWith(agent);
  await chat.resumeStream();
  expect([chat.status, chat.messages]).toEqual(["ready", []]);

  await agent.start("Go.", { session: chat.id });
  const resumed = chat.resumeStream();
  await expect.poll(() => JSON.stringify(chat.messages)).toContain("Right");
  midway.open();
  await resumed;
  expect(shown(chat)).toMatchObject([text("Right answer.")]);
});

test("a cap and a token for other agents are the chat's errors", async () => {
  const agent = await holdfast.agent({ budget: { daily_usd: 0.000001 } });
  const [capped, stranger] = [
    chatWith(agent),
    chatWith(agent, { token: (await holdfast.token(["run"], ["other"])).token }),
  ];
  await capped.sendMessage({ text: "Go." });
  expect(capped.error.message).toMatch(/^budget_exceeded: /);
  for (const attempt of [() => stranger.sendMessage({ text: "Go." }), () => stranger.resumeStream()]) {
    stranger.clearError();
    await attempt();
    expect(stranger.error.message).toContain("confined");
  }
  expect(agent.calls).toEqual([]);
});

test("a message that is edited or regenerated replaces the old one and all that followed", async () => {
  const agent = await holdfast.agent({}, () => `<answer ${agent.calls.length}>`);
  const chat = chatWith(agent);
  const remembered = () =>
    agent.calls
      .at(-1)
      .text.match(/(?<=<)\w+( \d)?(?=>)/g)
      .filter((word) => /^[A-Z]$|answer/.test(word));
  for (const text of ["<A>", "<B>", "<C>"]) await chat.sendMessage({ text });

  for (const _ of [1, 2]) {
    await chat.regenerate();
    expect(remembered()).toEqual(["A", "answer 1", "B", "answer 2", "C"]);
  }
  await chat.sendMessage({ text: "<D>", messageId: chat.messages[2].id });
  expect(remembered()).toEqual(["A", "answer 1", "D"]);
  await chat.sendMessage({ text: "<E>" });
  expect(remembered()).toEqual(["A", "answer 1", "D", "answer 6", "E"]);

  await holdfast.client.agent(agent.name).session("chat/1").fork("copy");
  await agent.run("<F>", { session: "copy" });
  expect(remembered()).toEqual(["A", "answer 1", "D", "answer 6", "E", "answer 7", "F"]);
  await chat.regenerate({ messageId: chat.messages[1].id });
  expect(remembered()).toEqual(["A"]);
});

test("editing a message cancels its run, with the approval that it waits for", async () => {
  const { agent, server } = await refundAgent(holdfast, { reply: sequence(refund(10), "Kept.") });
  const chat = chatWith(agent);
  await chat.sendMessage({ text: "Refund." });
  const { id } = chat.lastMessage;
  await chat.sendMessage({ text: "Keep it.", messageId: chat.messages[0].id });
  expect([shown(chat), server.hits]).toMatchObject([[text("Kept.")], []]);
  expect((await holdfast.read(id)).status).toBe("cancelled");
});
