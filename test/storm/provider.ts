import { setTimeout as sleep } from "node:timers/promises";
import { never, startModelServer } from "../support/model-server.ts";
import { GENERALISTS } from "./agents.ts";
import { formatTag, parseTag } from "./tags.ts";

const callTool = (name, input) => ({ text: "One moment.", calls: [{ name, input }] });
const isError = (result) => /^[a-z_]+: /.test(result);
const noteOf = (tag) => ({ path: `workspace/${tag}.md`, content: `Written for ${tag}.` });
const prompts = (tag, plan) => [0, 1, 2].map((index) => formatTag(`${tag}.helper${index}`, plan));

/** The tool calls of each plan, one per turn. After the last, the model answers. */
const PLANS = {
  answer: () => [],
  hang: () => [],
  pay: ({ tag }) => [callTool("lookup", { tag }), callTool("pay", { tag })],
  upsert: ({ tag }) => [callTool("upsert", { tag })],
  // As models do, it tries again when it is told that the outcome is unknown.
  notify: ({ tag, results }) =>
    Array(results[0]?.startsWith("outcome_unknown") ? 2 : 1).fill(callTool("notify", { tag })),
  write: ({ tag }) => [callTool("write_file", noteOf(tag))],
  helpers: ({ tag }) => [callTool("ask_helpers", { prompts: prompts(tag, "answer") })],
  delegate: ({ tag, protocol }) => [
    callTool("delegate", {
      agent: GENERALISTS[protocol === "anthropic" ? 1 : 0],
      input: formatTag(`${tag}.delegate`, "pay"),
    }),
  ],
  spend: () => [],
  splurge: ({ tag }) => [
    callTool("lookup", { tag }),
    callTool("delegate", { agent: GENERALISTS[0], input: formatTag(`${tag}.delegate`, "spend") }),
  ],
  brief: ({ tag }) => [callTool("send_channel", { channel: "drafts", content: formatTag(`${tag}.draft`, "edit") })],
  edit: () => [],
};

const FAULTS = {
  429: () => ({ error: { status: 429, headers: { "retry-after": "1" } } }),
  529: () => ({ error: { status: 529, type: "overloaded_error" } }),
  cut: ({ at }) => ({ cut: at }),
  drop: ({ at }) => ({ drop: at }),
  silence: () => ({ drop: true }),
  "stream error": ({ at }) => ({ error: { status: 529, type: "overloaded_error", at } }),
  stall: ({ at, ms }) => ({ stall: { at, until: sleep(ms) } }),
  "no usage": () => ({ usage: null }),
};
const FAULT_RATE = 0.12;

/** A mock model provider. `callLog` has every request, and `written` every file write that was reported as done. */
export async function startProvider({ rng, faults }) {
  const server = await startModelServer();
  const callLog = [];
  const written = new Map();
  const tries = new Map();

  server.unscripted.reply = (call, serial) => {
    const taggedAt = call.messages.findLastIndex(({ role, text }) => role === "user" && parseTag(text));
    const { tag, plan } = parseTag(call.messages[taggedAt].text);
    const since = call.messages.slice(taggedAt);
    const turn = since.filter(({ role }) => role === "assistant").length;
    const results = since.filter(({ role }) => role === "tool").map(({ text }) => text);
    if (plan === "write" && turn > 0 && !isError(results[0])) written.set(tag, noteOf(tag));

    // The serial makes each answer unique. An editor's answer is the printer's input.
    const text = `Answer ${serial}. ${plan === "edit" ? formatTag(`${tag}.print`, "notify") : "Done."}`;
    const reply = PLANS[plan]({ tag, results, protocol: call.protocol })[turn] ?? { text };
    callLog.push({ tag, turn, text: reply.text, generation: faults.generation, call });
    if (plan === "hang") return { ...reply, stall: { until: never } };

    const step = `${tag}/${turn}`;
    tries.set(step, (tries.get(step) ?? 0) + 1);
    const key = `${step}/${tries.get(step)}`;
    const usage = plan === "spend" || plan === "splurge" ? { output: call.limit - 1 } : undefined;
    const healthy = { ...reply, usage, hold: sleep(rng.below(150, `latency/${key}`)) };
    if (!faults.shouldInject(FAULT_RATE, `model/${key}`)) return healthy;
    const fault = rng.pick(Object.keys(FAULTS), `fault/${key}`);
    const at = reply.calls ? "arguments" : "text";
    return { ...healthy, ...FAULTS[fault]({ at, ms: rng.below(2000, `stall/${key}`) }) };
  };

  return {
    ...server,
    written,
    refusals: server.unscripted.refusals,
    callLog: () => callLog.map(({ call: { state, nanos }, ...entry }) => ({ ...entry, state, nanos })),
  };
}
