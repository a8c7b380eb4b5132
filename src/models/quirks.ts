/** OpenAI's o-series, and GPT from 5 on, by the name that OpenAI itself knows. */
export const isOpenAiReasoningModel = (model: string) => /^(ft:)?(o\d|gpt-([5-9]|[12]\d)|codex-)/.test(model);

/** These answer 400 to a temperature, whichever router stands in front of them. */
export function refusesTemperature(model: string): boolean {
  const name = model.slice(model.lastIndexOf("/") + 1);
  return isOpenAiReasoningModel(name) || name.startsWith("claude-");
}
