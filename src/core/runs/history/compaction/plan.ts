import { LIMITS } from "../../../../contract/limits.ts";
import { BYTES_PER_TOKEN } from "../../../../models/tokens.ts";
import { MAX_OUTPUT_CHARS } from "../../../tools/output.ts";
import type { Plan, Refusal } from "../../steps/steps.ts";
import { attachmentsOf, type Entry, isRequest } from "../entries.ts";
import { applyCut, type Cut, trimmed } from "./cut.ts";
import { densityOf, sizeOf, tokensOf } from "./size.ts";

// Shares of the room that the window has left for history, after the prompt, the run's request and the answer. The gap
// between the first two is what makes compaction rare, so that the provider's cache keeps hitting.
const COMPACT_ABOVE = 0.8;
const ENOUGH_BELOW = 0.5;
const LAST_TURN = 0.35;
const RECENT = 0.25;
const SUMMARY = 0.15;

const SUMMARY_TOKENS = { least: 256, most: 4000 };
const LEAST_RESULT_CHARS = 200;

/** Each entry is encoded again for every call, so without a limit a large window would make short turns ever slower. */
const MAX_ENTRIES = 1000;

/** After a refusal the real window is unknown and there is one try, so little is kept. */
const EMERGENCY_ROOM = 8000;

/** What has to fit, in tokens. */
export interface Space {
  model: string;
  /** From `modelFingerprint`. */
  binding: string;
  window: number;
  /** The system prompt and the tool list. */
  prompt: number;
  maxOutputTokens: number;
}

/** The cheapest compaction that makes enough room. Undefined if none is needed, or none would gain anything. */
export function planCompaction(history: readonly Entry[], space: Space, refusal?: Refusal): Plan | undefined {
  const { model, window, prompt, maxOutputTokens } = space;
  const density = densityOf(history, space);
  const asked = sizeOf(history.filter(isRequest));
  const size = sizeOf(history) - asked;
  const free = Math.max(0, (window - Math.min(maxOutputTokens, window / 2)) / density - prompt - asked);
  const shedsMedia = refusal === "media" || hasTooMuchMedia(history);
  const isLong = history.length > MAX_ENTRIES;
  if (!refusal && !shedsMedia && !isLong && size <= free * COMPACT_ABOVE) return undefined;

  const room = refusal === "too_long" ? Math.min(free, size, EMERGENCY_ROOM) : free;
  const newestFirst = history.toReversed();
  const requests = newestFirst.flatMap((entry, age) => (isRequest(entry) ? age : []));
  // The model has not seen the results of the run's last turn yet, so they are the last to be removed.
  const unseen = newestFirst.slice(0, requests.at(-1)).findIndex(({ role }) => role === "assistant") + 1;
  const resultChars = resultLimit(newestFirst.slice(0, unseen), room * LAST_TURN);
  const sizes = newestFirst.map((entry) => (isRequest(entry) ? 0 : tokensOf(trimmed(entry, resultChars))));
  const recent = Math.max(
    Math.min(countWithin(sizes, room * RECENT), MAX_ENTRIES * RECENT),
    Math.min(unseen, countWithin(sizes, free)),
  );

  const sizeAfter = (cut: Cut) => sizeOf(applyCut(history, cut)) - asked;
  const isEnough = (cut: Cut) => !isLong && sizeAfter(cut) < room * ENOUGH_BELOW;
  const whole = { keep: history.length, intact: history.length, resultChars, requests };
  const cleared = { ...whole, intact: shedsMedia ? unseen : recent };
  const tokensBefore = Math.round((prompt + asked + size) * density);
  const about = { model, prompt, tokensBefore, refusal };
  if (!shedsMedia && isEnough(whole)) return { ...about, method: "bounded", cut: whole };
  if (isEnough(cleared)) return { ...about, method: "cleared", cut: cleared };

  const isOld = (entry: Entry) => !isRequest(entry) && (entry.role !== "user" || entry.summary === undefined);
  if (!newestFirst.slice(recent).some(isOld))
    return sizeAfter(cleared) < size ? { ...about, method: "cleared", cut: cleared } : undefined;

  const summaryTokens = Math.floor(Math.min(SUMMARY_TOKENS.most, Math.max(SUMMARY_TOKENS.least, room * SUMMARY)));
  const readable =
    refusal === "too_long" ? Math.min(window, size) / 2 : (window * COMPACT_ABOVE) / density - 2 * summaryTokens;
  return {
    ...about,
    method: "summarised",
    cut: { ...cleared, keep: recent },
    summaryTokens,
    partBytes: Math.floor(Math.max(readable, 4 * SUMMARY_TOKENS.least) * BYTES_PER_TOKEN),
    canWait: !refusal && !shedsMedia && size <= free,
  };
}

function hasTooMuchMedia(history: readonly Entry[]): boolean {
  const attached = attachmentsOf(history);
  const total = (key: "size" | "pages") => attached.reduce((sum, one) => sum + (one[key] ?? 0), 0);
  return (
    attached.length > LIMITS.attachments || total("size") > LIMITS.attachedBytes || total("pages") > LIMITS.pdfPages
  );
}

/** The longest that results can be if these entries are to fit. */
function resultLimit(entries: Entry[], tokens: number): number {
  const own = entries.filter((entry) => !isRequest(entry));
  let chars = MAX_OUTPUT_CHARS;
  while (chars > LEAST_RESULT_CHARS && sizeOf(own.map((entry) => trimmed(entry, chars))) > tokens)
    chars = Math.floor(chars * 0.8);
  return chars;
}

function countWithin(sizes: number[], tokens: number): number {
  let left = tokens;
  const over = sizes.findIndex((size) => {
    left -= size;
    return left < 0;
  });
  return over === -1 ? sizes.length : over;
}
