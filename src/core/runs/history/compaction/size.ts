import { BYTES_PER_TOKEN, estimateTokens } from "../../../../models/tokens.ts";
import { memoize } from "../../../methods.ts";
import type { Entry } from "../entries.ts";

// Estimates, to decide when to compact. Text that is denser than English shows in the usage: see `densityOf`.

const TOKENS_PER_BLOCK = 8;

export const sizeOf = (entries: readonly Entry[]): number => entries.reduce((sum, entry) => sum + tokensOf(entry), 0);

export const tokensOf = memoize((entry: Entry) =>
  blocksOf(entry).reduce((sum, block) => sum + block + TOKENS_PER_BLOCK, 0),
);

function blocksOf(entry: Entry): number[] {
  if (entry.role === "user")
    return [estimateTokens(entry.text), ...(entry.attachments ?? []).map(({ tokens }) => tokens)];
  return [
    ...entry.parts.map((part) => estimateTokens(part.type === "tool_call" ? part.name + part.arguments : part.text)),
    ...entry.answers.map((answer) => estimateTokens(answer?.text ?? "")),
  ];
}

/** The tokens that this model counted in its last call, divided by our estimate: from 1 up to one token per byte. */
export function densityOf(history: readonly Entry[], { binding, prompt }: { binding: string; prompt: number }): number {
  const position = history.findLastIndex(({ role }) => role === "assistant");
  const last = history[position];
  if (last?.role !== "assistant" || last.model !== binding || !last.prefix) return 1;
  const estimated = prompt + sizeOf(history.slice(0, position));
  return Math.min(BYTES_PER_TOKEN, Math.max(1, last.prefix.usage.input_tokens / estimated));
}

/** How many of the leading sizes add up to no more than `limit`. */
export function countWithin(sizes: number[], limit: number): number {
  let left = limit;
  const over = sizes.findIndex((size) => {
    left -= size;
    return left < 0;
  });
  return over === -1 ? sizes.length : over;
}
