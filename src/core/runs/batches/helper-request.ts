import type { HelperOptions } from "../../../contract/runs.ts";
import type { ModelRequest } from "../../../models/types.ts";
import type { HelperBatch } from "../request.ts";

const CITATION = /\[[^\]\n]{0,200}(§|\bsections?\b|\bpages?\b|\bpp?\.\s?\d)[^\]\n]{0,200}\]/i;
const ATTRIBUTION = /\b(according to|as stated in|per (the )?(source|document|memo|report|section|page))\b/i;
const MIN_STEM_CHARS = 3;

const DEFAULT_OUTPUT_TOKENS = 1024;

export const helperBatch = ({ max_output_tokens, ...options }: HelperOptions): HelperBatch => ({
  kind: "helpers",
  ...options,
  max_output_tokens: max_output_tokens ?? DEFAULT_OUTPUT_TOKENS,
  ...(max_output_tokens === undefined && { addsThinking: true }),
});

export const sourcesOf = (task: HelperBatch, position: number): string[] =>
  task.sources_per_prompt?.[position] ?? task.sources ?? [];

/** A helper has no persona, memory or tools: only its prompt, and the names of its sources. */
export function helperRequest(task: HelperBatch, position: number): Omit<ModelRequest, "model" | "maxOutputTokens"> {
  const sources = sourcesOf(task, position);
  const cite = `The request draws on the sources below. After each fact, cite its source by name in square brackets, with the section or page if you know it.`;
  return {
    system: sources.length > 0 ? [[cite, ...sources.map((source) => `- ${source}`)].join("\n")] : [],
    tools: [],
    messages: [{ role: "user", text: task.prompts[position] ?? "" }],
    cache: false,
  };
}

/** A heuristic for whether an answer cites its sources. It does not check that the citations are right. */
export function citesSources(answer: string, sources: string[]): boolean {
  const stems = sources.map((source) => (source.split("/").at(-1) ?? "").replace(/\.\w+$/, "").toLowerCase());
  const text = answer.toLowerCase();
  return (
    CITATION.test(answer) ||
    ATTRIBUTION.test(answer) ||
    stems.some((stem) => stem.length >= MIN_STEM_CHARS && text.includes(stem))
  );
}
