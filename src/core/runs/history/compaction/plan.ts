import { HoldfastError } from "../../../../contract/errors.ts";
import { LIMITS } from "../../../../contract/limits.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "../../../../models/tokens.ts";
import { MAX_OUTPUT_CHARS } from "../../../tools/output.ts";
import { lastSince, type Plan, type Refusal, type Step, type Steps, type SummaryPlan } from "../../steps/steps.ts";
import { attachmentsOf, type Entry, isRequest } from "../entries.ts";
import { applyCut, type Cut, shorten, trimEntry } from "./cut.ts";
import { countWithin, densityOf, sizeOf, tokensOf } from "./size.ts";

// Decides whether and how to compact, and builds the steps that record it. Everything here is pure.

// Shares of the room that the window has left for history, after the prompt, the run's request and the answer. The gap
// between the first two is what makes compaction rare, so that the provider's cache keeps hitting.
const COMPACT_ABOVE = 0.8;
const ENOUGH_BELOW = 0.5;
const LAST_TURN = 0.35;
const RECENT = 0.25;
const SUMMARY = 0.15;

const SUMMARY_TOKENS = { min: 256, max: 4000 };
const MIN_RESULT_CHARS = 200;

/** Each entry is encoded again for every call, so without a limit a large window would make short turns ever slower. */
const MAX_ENTRIES = 1000;

/** After a refusal the real window is unknown and there is one try, so little is kept. */
const EMERGENCY_ROOM = 8000;

/** What has to fit, in tokens. */
interface ContextBudget {
  model: string;
  /** From `modelFingerprint`. */
  binding: string;
  window: number;
  /** The system prompt and the tool list. */
  prompt: number;
  maxOutputTokens: number;
}

/** The cheapest compaction that makes enough room. Undefined if none is needed, or none would gain anything. */
function planCompaction(history: readonly Entry[], space: ContextBudget, refusal?: Refusal): Plan | undefined {
  const { model, window, prompt, maxOutputTokens } = space;
  const density = densityOf(history, space);
  const asked = sizeOf(history.filter(isRequest));
  const size = sizeOf(history) - asked;
  const free = Math.max(0, (window - Math.min(maxOutputTokens, window / 2)) / density - prompt - asked);
  const dropsMedia = refusal === "media" || hasTooMuchMedia(history);
  const isLong = history.length > MAX_ENTRIES;
  if (!refusal && !dropsMedia && !isLong && size <= free * COMPACT_ABOVE) return undefined;

  const room = refusal === "too_long" ? Math.min(free, size, EMERGENCY_ROOM) : free;
  const newestFirst = history.toReversed();
  const requests = newestFirst.flatMap((entry, age) => (isRequest(entry) ? age : []));
  // The model has not seen the results of the run's last turn yet, so they are the last to be removed.
  const unseen = newestFirst.slice(0, requests.at(-1)).findIndex(({ role }) => role === "assistant") + 1;
  const resultChars = resultLimit(newestFirst.slice(0, unseen), room * LAST_TURN);
  const sizes = newestFirst.map((entry) => (isRequest(entry) ? 0 : tokensOf(trimEntry(entry, resultChars))));
  const recent = Math.max(
    Math.min(countWithin(sizes, room * RECENT), MAX_ENTRIES * RECENT),
    Math.min(unseen, countWithin(sizes, free)),
  );

  const sizeAfter = (cut: Cut) => sizeOf(applyCut(history, cut)) - asked;
  const isEnough = (cut: Cut) => !isLong && sizeAfter(cut) < room * ENOUGH_BELOW;
  const bounded = { keep: history.length, intact: history.length, resultChars, requests };
  const cleared = { ...bounded, intact: dropsMedia ? unseen : recent };
  const tokensBefore = Math.round((prompt + asked + size) * density);
  const base = { model, prompt, tokensBefore, refusal };
  if (!dropsMedia && isEnough(bounded)) return { ...base, method: "bounded", cut: bounded };
  if (isEnough(cleared)) return { ...base, method: "cleared", cut: cleared };

  const isOld = (entry: Entry) => !isRequest(entry) && (entry.role !== "user" || entry.summary === undefined);
  if (!newestFirst.slice(recent).some(isOld))
    return sizeAfter(cleared) < size ? { ...base, method: "cleared", cut: cleared } : undefined;

  const summaryTokens = Math.floor(Math.min(SUMMARY_TOKENS.max, Math.max(SUMMARY_TOKENS.min, room * SUMMARY)));
  const readable =
    refusal === "too_long" ? Math.min(window, size) / 2 : (window * COMPACT_ABOVE) / density - 2 * summaryTokens;
  return {
    ...base,
    method: "summarised",
    cut: { ...cleared, keep: recent },
    summaryTokens,
    partBytes: Math.floor(Math.max(readable, 4 * SUMMARY_TOKENS.min) * BYTES_PER_TOKEN),
    canWait: !refusal && !dropsMedia && size <= free,
  };
}

function hasTooMuchMedia(history: readonly Entry[]): boolean {
  const attached = attachmentsOf(history);
  const total = (key: "size" | "pages") => attached.reduce((sum, file) => sum + (file[key] ?? 0), 0);
  return (
    attached.length > LIMITS.attachments || total("size") > LIMITS.attachedBytes || total("pages") > LIMITS.pdfPages
  );
}

/** The longest that results can be if these entries are to fit. */
function resultLimit(entries: Entry[], tokens: number): number {
  const others = entries.filter((entry) => !isRequest(entry));
  let chars = MAX_OUTPUT_CHARS;
  while (chars > MIN_RESULT_CHARS && sizeOf(others.map((entry) => trimEntry(entry, chars))) > tokens)
    chars = Math.floor(chars * 0.8);
  return chars;
}

/** For a model whose window is unknown. If it is smaller, the provider's refusal triggers a compaction. */
const ASSUMED_WINDOW = 128_000;

const DROPPED = "[Some turns were dropped here, with no summary.]";

interface FitOptions {
  steps: Steps;
  space: Omit<ContextBudget, "window"> & { window: number | undefined };
  refusal?: Refusal;
  /** False for a consultation, because a summary is one itself. */
  maySummarise: boolean;
}

/** What to record before the model can be called, if anything. Throws if no compaction could make the request fit. */
export function compactionStep(history: readonly Entry[], options: FitOptions): Step | undefined {
  const { steps, space, refusal, maySummarise } = options;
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
  if (plan?.method !== "summarised") return plan && compactedStep(history, plan);
  if (!maySummarise) return plan.canWait ? undefined : dropStep(history, plan);
  const hasFailed = lastSince(steps, "compaction.postponed", ["compacted"]);
  return plan.canWait && hasFailed ? undefined : { kind: "compaction.started", plan };
}

export function summaryStep(history: readonly Entry[], plan: SummaryPlan, text: string): Step {
  const summary = shorten(text, plan.summaryTokens * BYTES_PER_TOKEN);
  return compactedStep(history, { ...plan, cut: { ...plan.cut, summary } });
}

/** Turns are dropped only when the request cannot be sent otherwise. */
export const noSummaryStep = (history: readonly Entry[], plan: SummaryPlan): Step =>
  plan.canWait ? { kind: "compaction.postponed" } : dropStep(history, plan);

function dropStep(history: readonly Entry[], plan: SummaryPlan): Step {
  const earlier = history[0]?.role === "user" ? (history[0].summary?.replace(DROPPED, "") ?? "") : "";
  const summary = `${shorten(earlier.trim(), plan.summaryTokens * BYTES_PER_TOKEN)}\n${DROPPED}`.trim();
  return { ...compactedStep(history, { ...plan, cut: { ...plan.cut, summary } }), method: "dropped" };
}

function compactedStep(history: readonly Entry[], { method, cut, prompt, tokensBefore, refusal }: Plan) {
  const tokensAfter = prompt + sizeOf(applyCut(history, cut));
  return { kind: "compacted", method, cut, tokensBefore, tokensAfter, refusal } as const;
}

/** The compaction that waits for its summary. */
export const openCompaction = (steps: Steps) =>
  lastSince(steps, "compaction.started", ["compacted", "compaction.postponed"]);
