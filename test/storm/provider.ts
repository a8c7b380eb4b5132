import { setTimeout as sleep } from "node:timers/promises";
import { never, startModelServer } from "../support/model-server.ts";
import { DESKS } from "./agents.ts";
import { cue, readCue } from "./tags.ts";

const use = (name, input) => ({ text: "One moment.", calls: [{ name, input }] });
const isError = (result) => /^[a-z_]+: /.test(result);
const noteOf = (tag) => ({ path: `workspace/${tag}.md`, content: `Written for ${tag}.` });
const prompts = (tag, plan) => [0, 1, 2].map((index) => cue(`${tag}.helper${index}`, plan));

/** The tool calls of each plan, one a turn. After the last, the model answers. */
const PLANS = {
  answer: () => [],
  hang: () => [],
  pay: ({ tag }) => [use("lookup", { tag }), use("pay", { tag })],
  upsert: ({ tag }) => [use("upsert", { tag })],
  // As models do, it tries again when it is told that the outcome is unknown.
  notify: ({ tag, results }) => Array(results[0]?.startsWith("outcome_unknown") ? 2 : 1).fill(use("notify", { tag })),
  write: ({ tag }) => [use("write_file", noteOf(tag))],
  helpers: ({ tag }) => [use("ask_helpers", { prompts: prompts(tag, "answer") })],
  delegate: ({ tag, protocol }) => [
    use("delegate", { agent: DESKS[protocol === "anthropic" ? 1 : 0], input: cue(`${tag}.delegate`, "pay") }),
  ],
  spend: () => [],
  splurge: ({ tag }) => [
    use("lookup", { tag }),
    use("delegate", { agent: DESKS[0], input: cue(`${tag}.delegate`, "spend") }),
  ],
  brief: ({ tag }) => [use("send_channel", { channel: "drafts", content: cue(`${tag}.draft`, "edit") })],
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
const FAULT_SHARE = 0.12;

/** The model provider. `book` has an entry for each request that it took, and `written` each write that it was told of. */
export async function startProvider({ dice, weather }) {
  const server = await startModelServer();
  const book = [];
  const written = new Map();
  const tries = new Map();

  server.unscripted.reply = (call, serial) => {
    const asked = call.messages.findLastIndex(({ role, text }) => role === "user" && readCue(text));
    const { tag, plan } = readCue(call.messages[asked].text);
    const since = call.messages.slice(asked);
    const turn = since.filter(({ role }) => role === "assistant").length;
    const results = since.filter(({ role }) => role === "tool").map(({ text }) => text);
    if (plan === "write" && turn > 0 && !isError(results[0])) written.set(tag, noteOf(tag));

    // The serial makes each answer one of a kind. An editor's answer is the printer's input.
    const text = `Answer ${serial}. ${plan === "edit" ? cue(`${tag}.print`, "notify") : "Done."}`;
    const reply = PLANS[plan]({ tag, results, protocol: call.protocol })[turn] ?? { text };
    book.push({ tag, turn, text: reply.text, life: weather.life, call });
    if (plan === "hang") return { ...reply, stall: { until: never } };

    const step = `${tag}/${turn}`;
    tries.set(step, (tries.get(step) ?? 0) + 1);
    const purpose = `${step}/${tries.get(step)}`;
    const usage = plan === "spend" || plan === "splurge" ? { output: call.limit - 1 } : undefined;
    const whole = { ...reply, usage, hold: sleep(dice.below(150, `latency/${purpose}`)) };
    if (!weather.strikes(FAULT_SHARE, `model/${purpose}`)) return whole;
    const fault = dice.pick(Object.keys(FAULTS), `fault/${purpose}`);
    const at = reply.calls ? "arguments" : "text";
    return { ...whole, ...FAULTS[fault]({ at, ms: dice.below(2000, `stall/${purpose}`) }) };
  };

  return {
    ...server,
    written,
    refusals: server.unscripted.refusals,
    book: () => book.map(({ call: { state, nanos }, ...entry }) => ({ ...entry, state, nanos })),
  };
}
