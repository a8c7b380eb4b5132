import { isJsonObject } from "../contract/json.ts";
import type { ModelRequest, Tuning } from "./types.ts";

// Model-specific request rules, detected by name. Hosts and routers add their own prefixes to the name.

const baseNameOf = (model: string) => model.slice(model.lastIndexOf("/") + 1).toLowerCase();

export const isClaude = (model: string) => /(^|\.)claude-/.test(baseNameOf(model));

export const isGemini = (model: string) => baseNameOf(model).startsWith("gemini-");

/** Gemini called directly at Google, rather than through a router that translates requests. */
export const isGeminiAtGoogle = (model: string) => /^(models\/)?gemini-/.test(model);

export const isKimi = (model: string) => baseNameOf(model).includes("kimi-k");

export const isMistral = (model: string) => /(mis|mix|minis|magis|codes|devs|pix|vox)tral/.test(baseNameOf(model));

/** OpenAI's o-series, and GPT 5 or later, without a router's prefix. */
export const isOpenAiReasoningModel = (model: string) => /^(ft:)?(o\d|gpt-([5-9]|[12]\d)|codex-)/.test(model);

const hasEffort = (tuning: Tuning | undefined) => (tuning?.effort ?? "none") !== "none";

/** Reasoning models reject a temperature with a 400, even through a router. */
export function temperatureField({ model, temperature, tuning }: ModelRequest): { temperature?: number } {
  const isReasoning = isOpenAiReasoningModel(baseNameOf(model)) || isClaude(model) || hasEffort(tuning);
  return temperature === undefined || isReasoning ? {} : { temperature };
}

/** Model families that think unless they are told not to. */
const THINKS_BY_DEFAULT = [
  /claude-(fable|mythos|(opus|sonnet)-([5-9]|[12]\d)(?!\d))/,
  /^gemini-(2\.5|[3-9]|(flash|pro)-latest)/,
  /deepseek-(r\d|reasoner|flash|pro|v[4-9])/,
  /gpt-oss|qwen-?[3-9]|qwq|glm-(4\.[5-9]|[5-9])|kimi-k(2[.p][5-9]|[3-9])|minimax-m|grok-[4-9]|magistral/,
  /thinking|reasoning/,
];

/** Whether a model is known to think before it answers. Others are detected when a turn is first truncated. */
export function isKnownToThink(model: string, tuning: Tuning | undefined): boolean {
  const { thinking, reasoning } = tuning?.extraBody ?? {};
  if (hasEffort(tuning) || isJsonObject(reasoning) || (isJsonObject(thinking) && thinking.type !== "disabled"))
    return true;
  const name = baseNameOf(model);
  return isOpenAiReasoningModel(name) || THINKS_BY_DEFAULT.some((family) => family.test(name));
}

/** Claude 4.5 or later. */
export const claudeEnforcesSchemas = (model: string) => /^claude-[a-z]+-(4-[5-9]|[5-9]|[12]\d)(?!\d)/.test(model);

export const gptEnforcesSchemas = (model: string) =>
  isOpenAiReasoningModel(model) || /^(ft:)?gpt-4(\.1|o(?!-2024-05))/.test(model);

/** Matches only DeepSeek's own API. Some other hosts of its models reject the field. */
export const needsReasoningContent = (model: string) => /^deepseek-(chat|reasoner|flash|pro|v\d)/.test(model);
