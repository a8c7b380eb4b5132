import { expect, test } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { sendRequest } from "../../src/models/send.ts";

async function ask(call) {
  let streamed = "";
  const outcome = await sendRequest({
    connection: { protocol: "code", provider: "house", timeouts: {} },
    body: {},
    signal: new AbortController().signal,
    codeProviders: new Map([["house", { prices: {}, call }]]),
    onEvent(event) {
      streamed += event.text;
    },
  });
  return { outcome, streamed };
}

test("a code provider's stream is capped at the size of a row, and its answer is still used", async () => {
  const { outcome, streamed } = await ask(async (_, { stream }) => {
    stream("Thinking aloud. ");
    stream("x".repeat(2 * LIMITS.answerBytes));
    return { text: "Done." };
  });

  expect(streamed.length).toBe("Thinking aloud. ".length);
  expect(outcome).toMatchObject({ kind: "answered", parts: [{ type: "text", text: "Done." }] });
});

test("a code provider's reply is rejected and billed if escaping makes it too large to store", async () => {
  const input = { text: '"'.repeat(0.3 * LIMITS.answerBytes) };
  const { outcome } = await ask(async () => ({ tool_calls: [{ name: "write_file", input }] }));

  expect(outcome.kind).toBe("failed");
  expect(outcome).toMatchObject({ billable: true, message: expect.stringContaining("cannot be stored") });
});
