import { randomUUID } from "node:crypto";
import { encodeRequest, sendRequest } from "../../src/models/send.ts";
import { startModelServer } from "../support/model-server.ts";

export const PROTOCOLS = ["anthropic", "openai-responses", "openai-chat"];
export const LOOKUP = { name: "lookup", description: "Looks a word up", inputSchema: { type: "object" } };

/** Shared by all test files in one Vitest worker, and stops with it. */
export const server = await startModelServer();

export const connectionTo = (protocol, { url, key } = server) => ({
  protocol,
  provider: "acme",
  baseUrl: protocol === "anthropic" ? url : `${url}/v1`,
  apiKey: key,
});

export const requestWith = (fields = {}) => ({
  model: "some-model",
  system: ["Be brief."],
  tools: [LOOKUP],
  messages: [{ role: "user", text: "Hello" }],
  maxOutputTokens: 1000,
  cache: true,
  ...fields,
});

/** Registers a scripted reply on the mock server, and returns helpers for calling it. */
export function mockConversation(protocol, reply) {
  const marker = randomUUID();
  const script = server.script(marker, reply);
  const events = [];
  const bodyOf = (fields) => encodeRequest(protocol, requestWith({ system: [marker], ...fields }));
  const send = (fields = {}, options = {}) =>
    sendRequest({
      connection: connectionTo(protocol),
      body: bodyOf(fields),
      signal: new AbortController().signal,
      onEvent: (event) => events.push(event),
      ...options,
    });
  const streamedText = (type) => events.filter((event) => event.type === type).map(({ text }) => text);
  return { script, events, bodyOf, send, streamedText };
}

/** The history after a model's turn, with a result for each of its calls, as it would come back from storage. */
export const afterTurn = ({ parts }) => [
  { role: "user", text: "Hello" },
  { role: "assistant", parts: JSON.parse(JSON.stringify(parts)) },
  ...parts
    .filter(({ type }) => type === "tool_call")
    .map(({ id }) => ({ role: "tool", callId: id, text: "found", isError: false })),
];

export const sse = (...events) =>
  events.map((data) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`).join("");
