import { HoldfastError } from "../../../../contract/errors.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "../../../../models/tokens.ts";
import { type LoggedStep, lastSince, type Plan, type Refusal, type Step, type SummaryPlan } from "../../steps/steps.ts";
import { type Entry, isRequest } from "../entries.ts";
import { applyCut, shorten } from "./cut.ts";
import { planCompaction, type Space } from "./plan.ts";
import { sizeOf } from "./size.ts";

// The steps that a compaction records. Everything here is pure.

/** For a model whose window is unknown. If it is smaller, the provider's refusal triggers a compaction. */
const ASSUMED_WINDOW = 128_000;

const DROPPED = "[Some turns were dropped here, with no summary.]";

interface Situation {
  steps: readonly LoggedStep[];
  space: Omit<Space, "window"> & { window: number | undefined };
  refusal?: Refusal;
  /** False for a consultation, because a summary is one itself. */
  maySummarise: boolean;
}

/** What to record before the model can be called, if anything. Throws if no compaction could make the request fit. */
export function stepToFit(
  history: readonly Entry[],
  { steps, space, refusal, maySummarise }: Situation,
): Step | undefined {
  const { window, prompt, model } = space;
  const texts = history.flatMap((entry) => (entry.role === "user" && isRequest(entry) ? entry.text : []));
  const asked = texts.reduce((sum, text) => sum + estimateTokens(text), 0);
  if (window !== undefined && prompt + asked > window) {
    throw new HoldfastError(
      "context_overflow",
      `The prompt and tools (about ${prompt} tokens) and the input (about ${asked}) do not fit the ${window} of ${model}. Shorten the input or the persona, offer fewer tools, or use a larger window: another model, a higher \`context_window\`, or a local server started with more context.`,
    );
  }

  const plan = planCompaction(history, { ...space, window: window ?? ASSUMED_WINDOW }, refusal);
  if (plan?.method !== "summarised") return plan && compacted(history, plan);
  if (!maySummarise) return plan.canWait ? undefined : dropped(history, plan);
  const hasFailed = lastSince(steps, "compaction.postponed", ["compacted"]);
  return plan.canWait && hasFailed ? undefined : { kind: "compaction.started", plan };
}

export function summarised(history: readonly Entry[], plan: SummaryPlan, text: string): Step {
  const summary = shorten(text, plan.summaryTokens * BYTES_PER_TOKEN);
  return compacted(history, { ...plan, cut: { ...plan.cut, summary } });
}

/** Turns are dropped only when the request cannot be sent otherwise. */
export const unsummarised = (history: readonly Entry[], plan: SummaryPlan): Step =>
  plan.canWait ? { kind: "compaction.postponed" } : dropped(history, plan);

function dropped(history: readonly Entry[], plan: SummaryPlan): Step {
  const earlier = history[0]?.role === "user" ? (history[0].summary?.replace(DROPPED, "") ?? "") : "";
  const summary = `${shorten(earlier.trim(), plan.summaryTokens * BYTES_PER_TOKEN)}\n${DROPPED}`.trim();
  return { ...compacted(history, { ...plan, cut: { ...plan.cut, summary } }), method: "dropped" };
}

function compacted(history: readonly Entry[], { method, cut, prompt, tokensBefore, refusal }: Plan) {
  const tokensAfter = prompt + sizeOf(applyCut(history, cut));
  return { kind: "compacted", method, cut, tokensBefore, tokensAfter, refusal } as const;
}

/** The compaction that waits for its summary. */
export const openCompaction = (steps: readonly LoggedStep[]) =>
  lastSince(steps, "compaction.started", ["compacted", "compaction.postponed"]);
