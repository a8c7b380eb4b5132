import { splitModel } from "../../../models/names.ts";
import { isKnownToThink } from "../../../models/quirks.ts";
import { calledModel, modelFingerprint } from "../../../models/route.ts";
import { estimateTokens } from "../../../models/tokens.ts";
import type { Part } from "../../../models/types.ts";
import type { Entry } from "../history/entries.ts";
import type { CallStart, CallStartStep, OutputLimit } from "../steps/steps.ts";

// A provider counts thinking within the output limit. So a limit that the owner has not set gets room for it on top.

export const THINKING_TOKENS = 16_000;
/** After thinking has used up a limit. Nearly every model that thinks accepts this much. */
const RAISED_TOKENS = 32_000;

/** About what tokenizers make of code, and of Chinese. */
const DENSE_BYTES_PER_TOKEN = 3;

/** Whether a model thinks, judging by its name or by its last turn. */
export function isThinkingModel(target: Pick<CallStart, "model" | "tuning">, history: readonly Entry[] = []): boolean {
  if (isKnownToThink(splitModel(calledModel(target)).name, target.tuning)) return true;
  const last = history.findLast((entry) => entry.role === "assistant");
  const hasThought = last?.parts.some((part) => part.type === "thinking" && part.text !== "");
  return hasThought === true && last?.model === modelFingerprint(target);
}

/** What the calls so far have shown. */
export interface LimitHistory {
  /** Thinking has used up a limit. */
  isRaised?: boolean;
  /** The provider has refused a higher limit. */
  mostTokens?: number;
}

export function outputTokensOf(limit: OutputLimit, isThinkingModel: boolean, history: LimitHistory): number {
  const { isRaised, mostTokens = Infinity } = history;
  const { maxOutputTokens, outputCeiling, thinkingTokens } = limit;
  if (isRaised && outputCeiling) return outputCeiling;
  if (thinkingTokens === undefined) return maxOutputTokens;
  const wanted = isRaised
    ? Math.max(RAISED_TOKENS, maxOutputTokens + THINKING_TOKENS)
    : maxOutputTokens + (isThinkingModel ? thinkingTokens : 0);
  return Math.min(wanted, outputCeiling ?? Infinity, mostTokens);
}

const BLAMES_LIMIT = /max[_ ]?(new_|completion_|output_?)?tokens|in the completion|output tokens|tokens per minute/i;

/**
 * The lower limit to ask for after a refusal, if the thinking allowance caused it: the highest that the provider's
 * message names, or else the limit without that allowance. Hosts of one model differ in what they allow.
 */
export function loweredLimit(limit: OutputLimit, { outputTokens }: CallStartStep, message: string): number | undefined {
  const { maxOutputTokens, thinkingTokens } = limit;
  if (thinkingTokens === undefined || outputTokens <= maxOutputTokens || !BLAMES_LIMIT.test(message)) return undefined;
  const named = (message.match(/\d+/g) ?? []).map(Number).filter((tokens) => tokens < outputTokens);
  return Math.max(maxOutputTokens, ...named);
}

/** The higher limit under which an answer that was cut off should be asked for again, if there is one. */
export function raisedLimit(limit: OutputLimit, { outputTokens }: CallStartStep, parts: Part[]): number | undefined {
  const shown = parts.map((part) =>
    part.type === "tool_call" ? part.arguments : part.type === "text" ? part.text : "",
  );
  const shownTokens = estimateTokens(shown.join("").trim());
  const hasThought = shownTokens === 0 || parts.some(({ type }) => type === "thinking");
  if (!limit.outputCeiling && !(hasThought && shownTokens < outputTokens / 2)) return undefined;
  const raised = outputTokensOf(limit, true, { isRaised: true });
  return raised > Math.max(outputTokens, limit.maxOutputTokens) ? raised : undefined;
}

/** Some servers refuse a request whose input plus output limit exceeds the window. The input is only estimated. */
export function fitToWindow(tokens: number, requestBytes: number, window = Infinity): number {
  const room = Math.max(window - requestBytes / DENSE_BYTES_PER_TOKEN, window / 4);
  return Math.min(tokens, Math.ceil(room));
}
