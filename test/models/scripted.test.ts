import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Script } from "../../src/models/script.ts";
import { encodeRequest, sendRequest } from "../../src/models/send.ts";

const manual = readFileSync(new URL("../../docs/models.md", import.meta.url), "utf8");
const documented = parse(manual.match(/```yaml\n(# scripted\/[^`]*)```/)[1]);
const user = (text) => ({ role: "user", text });

async function play(script, messages, { signal = new AbortController().signal, onEvent, ...fields } = {}) {
  const words = [];
  const outcome = await sendRequest({
    connection: { protocol: "scripted", provider: "scripted", script: Script.parse(script) },
    body: encodeRequest("scripted", {
      model: "demo",
      system: [],
      tools: [],
      messages,
      maxOutputTokens: 100,
      cache: true,
      ...fields,
    }),
    signal,
    onEvent: onEvent ?? (({ type, text }) => type === "text" && words.push(text)),
  });
  return { ...outcome, words };
}

test("the manual's script calls a tool, then quotes its result, and repeats its last turn", async () => {
  const question = [user("Please READ the\r\nplan")];
  const first = await play(documented, question);
  expect(first).toMatchObject({
    stop: "tool_calls",
    parts: [{}, { name: "read_file", arguments: '{"path":"workspace/plan.md"}' }],
  });

  const turn = [
    { role: "assistant", parts: first.parts },
    { role: "tool", callId: "a", text: "Ship it.", isError: false },
  ];
  for (const messages of [
    [...question, ...turn],
    [...question, ...turn, ...turn],
  ]) {
    expect((await play(documented, messages)).words).toEqual(["It ", "says: ", "Ship ", "it."]);
  }
  expect(await play(documented, [...question, ...turn, ...question])).toMatchObject({ stop: "tool_calls" });
});

test("the date stamp is neither matched nor repeated, and the user's text is never expanded", async () => {
  const input = { notes: ["{{input}}"] };
  const script = {
    replies: [{ when: "now", turns: [{ text: "Wrong" }] }, { turns: [{ calls: [{ name: "echo", input }] }] }],
  };
  const { parts } = await play(script, [user('[Now: Friday 10:00]\n\n"$&" {{result}}')]);
  expect(JSON.parse(parts[0].arguments)).toEqual({ notes: ['"$&" {{result}}'] });
});

test("a turn past the limit is cut between characters and calls nothing", async () => {
  const script = { replies: [{ turns: [{ text: `a${"{{input}}".repeat(5000)}`, calls: [{ name: "echo" }] }] }] };
  const outcome = await play(script, [user("👋".repeat(200_000))], { maxOutputTokens: 16 });
  expect(outcome).toMatchObject({
    stop: "truncated",
    parts: [{ text: `a${"👋".repeat(15)}` }],
    usage: { output_tokens: 16 },
  });
});

test("withheld tools are not called", async () => {
  expect(await play(documented, [user("read the plan")], { withholdTools: true })).toMatchObject({ stop: "end" });
});

test("a message that no rule matches is refused with the remedy", async () => {
  const outcome = await play({ replies: [{ when: "tea", turns: [{ text: "Tea." }] }] }, [user("coffee")]);
  expect(outcome).toMatchObject({ fault: "rejected", billable: false, message: expect.stringContaining("no `when`") });
});

test("a cancel stops a slow reply", async () => {
  const cancel = new AbortController();
  const script = { delay_ms: 1000, replies: [{ turns: [{ text: "word ".repeat(50) }] }] };
  const onEvent = () => setImmediate(() => cancel.abort());
  expect(await play(script, [user("go")], { signal: cancel.signal, onEvent })).toMatchObject({ kind: "failed" });
});

test.each([
  { replies: [] },
  { replies: [{ turns: [{}] }] },
  { replies: [{ wen: "a", turns: [{ text: "b" }] }] },
  { delay_ms: 60_000, replies: [{ turns: [{ text: "b" }] }] },
])("%j is not a valid script", (script) => {
  expect(Script.safeParse(script).success).toBe(false);
});
