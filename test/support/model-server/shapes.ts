import { randomUUID } from "node:crypto";
import type { Call, Place, SeenMessage } from "./types.ts";

/** What a server that is given no limit allows. */
const DEFAULT_LIMIT = 100_000;

export const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "").slice(0, 24)}`;

export const plainText = (content) =>
  Array.isArray(content) ? content.map((block) => block.text ?? "").join("\n") : (content ?? "");

export const totalInput = (usage) => usage.fresh + usage.cacheRead + usage.cacheWrite;

export const event = (type: string, fields = {}) => ({ name: type, data: { type, ...fields } });

/** Streams `text` in `count` frames, and marks the one after which it is half sent. */
export function pieces(place: Place, text: string, count: number, toFrame) {
  const characters = Array.from(text);
  const total = Math.min(count, characters.length);
  const edge = (index: number) => Math.floor((index * characters.length) / total);
  return Array.from({ length: total }, (_, index) => ({
    ...toFrame(characters.slice(edge(index), edge(index + 1)).join("")),
    place: index === Math.ceil(total / 2) - 1 ? place : undefined,
  }));
}

/** The request in the neutral shape, or null if it cannot be read. */
export function readCall(wire, text: string, headers): Call | null {
  try {
    const body = JSON.parse(text);
    const { system, entries, tools, limit } = wire.read(body);
    const messages = intoMessages(entries);
    const asked = messages.findLastIndex(({ role }) => role === "user");
    const said = messages.flatMap((message) => [message.text, ...message.calls.map((call) => call.arguments)]);
    return {
      protocol: wire.protocol,
      model: body.model,
      limit: limit ?? DEFAULT_LIMIT,
      system,
      messages,
      tools,
      results: messages.filter(({ role }) => role === "tool").map((message) => message.text),
      input: messages[asked]?.text ?? "",
      turn: messages.slice(asked + 1).filter(({ role }) => role === "assistant").length,
      body,
      text,
      headers,
      promptBytes: Buffer.byteLength(system + said.join("") + (tools.length > 0 ? JSON.stringify(tools) : "")),
      inputTokens: 0,
      state: "open",
      nanos: 0,
      ended: Promise.resolve(),
    };
  } catch {
    return null;
  }
}

/** Two of the protocols spread a model's turn over several entries. */
function intoMessages(entries): SeenMessage[] {
  const messages: SeenMessage[] = [];
  for (const entry of entries) {
    const message = { text: "", calls: [], thinking: [], ...entry };
    const last = messages.at(-1);
    if (last?.role === "assistant" && message.role === "assistant") {
      last.text += message.text;
      last.calls.push(...message.calls);
      last.thinking.push(...message.thinking);
    } else messages.push(message);
  }
  return messages;
}

/** What the model says to a call, with its tokens counted and its limit kept. */
export function composeAnswer(call: Call, reply, signer) {
  const { text = "", thinking, deltas = 2, stop } = reply;
  const calls = (reply.calls ?? []).map((made) => ({
    id: made.id ?? newId("call"),
    name: made.name,
    arguments: made.arguments ?? JSON.stringify(made.input ?? {}),
  }));
  const written = (thinking ?? "") + text + calls.map((made) => made.name + made.arguments).join("");
  const wanted = reply.usage?.output ?? Math.ceil(Buffer.byteLength(written) / 4);
  const isTruncated = wanted > call.limit;
  const shorten = (whole: string) =>
    isTruncated ? whole.slice(0, Math.floor((whole.length * call.limit) / wanted)).toWellFormed() : whole;
  return {
    model: call.model,
    text: shorten(text),
    thinking: thinking === undefined ? undefined : signer.sign(call, shorten(thinking)),
    calls: calls.map((made) => ({ ...made, arguments: shorten(made.arguments) })),
    usage: {
      fresh: call.inputTokens,
      cacheRead: 0,
      cacheWrite: 0,
      ...reply.usage,
      output: Math.min(wanted, call.limit),
    },
    reportsUsage: reply.usage !== null,
    isTruncated,
    stop,
    deltas,
  };
}

export const openAiError = ({ status, message = "Scripted failure", type, code }) => ({
  error: {
    message,
    type: type ?? (status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error"),
    param: null,
    code: code ?? null,
  },
});

export const isReasoningModel = (model: string) => /^(o\d|gpt-[5-9])/.test(model);
