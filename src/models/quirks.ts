import type { ModelRequest } from "./types.ts";

/** OpenAI's o-series, and GPT from 5 on, by the name that OpenAI itself knows. */
export const isOpenAiReasoningModel = (model: string) => /^(ft:)?(o\d|gpt-([5-9]|[12]\d)|codex-)/.test(model);

/** Reasoning models answer 400 to a temperature, whichever router stands in front of them. */
export function temperatureOf({ model, temperature, tuning }: ModelRequest): { temperature?: number } {
  const name = model.slice(model.lastIndexOf("/") + 1);
  const reasons = isOpenAiReasoningModel(name) || name.startsWith("claude-") || (tuning?.effort ?? "none") !== "none";
  return temperature === undefined || reasons ? {} : { temperature };
}

/** Claude from 4.5 on. */
export const claudeEnforcesSchemas = (model: string) => /^claude-[a-z]+-(4-[5-9]|[5-9]|[12]\d)(?!\d)/.test(model);

export const gptEnforcesSchemas = (model: string) =>
  isOpenAiReasoningModel(model) || /^(ft:)?gpt-4(\.1|o(?!-2024-05))/.test(model);

/** DeepSeek's own names, and not those of its weights at other hosts, some of which refuse the field. */
export const needsReasoningContent = (model: string) => /^deepseek-(chat|reasoner|flash|pro|v\d)/.test(model);

export const needsThoughtSignature = (model: string) => /^(models\/)?gemini-/.test(model);
