import type { MediaType } from "../../contract/attachments.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Usage } from "../../contract/runs.ts";
import type { BilledUsage, CallOutcome } from "../../models/types.ts";
import { toNanosUp } from "./money.ts";
import { costOf, type Price, uncachedCostOf } from "./prices.ts";

/** An answer shorter than this is seldom worth its input, so the output limit is not lowered further. */
export const MIN_OUTPUT_TOKENS = 256;

/** What a provider adds that is not in the request: role markers, a chat template. */
const FRAMING_TOKENS = 64;

/** Providers explain tool use to the model in a prompt of their own, of several hundred tokens. */
const TOOL_PROMPT_TOKENS = 800;

/** A provider's count may differ a little from its bill. */
const COUNT_MARGIN = 0.005;

/** Providers scale an image down. Hosted models then bill under 5,000 tokens, and open ones up to 16,384. */
const IMAGE_TOKENS = 16_500;

/** gpt-4o-mini counts 2,833 tokens and 5,667 for each of up to eight tiles. */
const TILED_IMAGE_TOKENS = 48_200;

/** For a page whose text we could not read. */
const PAGE_TEXT_TOKENS = 20_000;

/** A PDF that we could not read has neither measure. */
export interface MediaSize {
  mediaType: MediaType;
  pages?: number;
  textBytes?: number;
}

/** A PDF is billed as its text and a picture of each page. */
export function mediaTokenBound({ mediaType, pages = LIMITS.pdfPages, textBytes }: MediaSize, model: string): number {
  const image = model.includes("gpt-4o-mini") ? TILED_IMAGE_TOKENS : IMAGE_TOKENS;
  return mediaType === "application/pdf" ? pages * image + (textBytes ?? pages * PAGE_TEXT_TOKENS) : image;
}

/** Media is not billed by the byte. This is its bound less its base64: in a whole request, and in what follows the prefix. */
export interface MediaSurcharge {
  whole: number;
  added: number;
}

/** An earlier call to the same model, whose whole request begins this one. */
export interface Prefix {
  requestBytes: number;
  usage: Usage;
}

/** At least as many tokens as the provider will bill for a request: no token is shorter than a byte. */
export function boundInput(request: {
  bytes: number;
  hasTools: boolean;
  prefix?: Prefix;
  surcharge?: MediaSurcharge;
}): number {
  const { bytes, hasTools, prefix, surcharge = { whole: 0, added: 0 } } = request;
  const whole = bytes + surcharge.whole + FRAMING_TOKENS + (hasTools ? TOOL_PROMPT_TOKENS : 0);
  if (!prefix || bytes < prefix.requestBytes) return whole;
  // The earlier answer is counted in tokens too, since reasoning that is sent back may stand for more than its bytes.
  const { input_tokens, output_tokens } = prefix.usage;
  return Math.min(
    whole,
    input_tokens + output_tokens + (bytes - prefix.requestBytes) + surcharge.added + FRAMING_TOKENS,
  );
}

export const boundCounted = (tokens: number): number => Math.ceil(tokens * (1 + COUNT_MARGIN)) + 8;

/** What a call was allowed. */
export interface Allowance {
  price: Price;
  inputTokens: number;
  outputTokens: number;
  heldNanos: number;
}

export interface Charge {
  usage: Usage;
  nanos: number;
  estimated: boolean;
  cacheSavedNanos: number;
}

export const NO_USAGE: Usage = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };

export const NO_CHARGE: Charge = { usage: NO_USAGE, nanos: 0, estimated: false, cacheSavedNanos: 0 };

function exactCharge(price: Price, billed: BilledUsage): Charge {
  const { long_cache_write_tokens: _, cost_usd, ...usage } = billed;
  const [listed, uncached] = [costOf(price, billed), uncachedCostOf(price, billed)];
  const charge = { usage, nanos: listed, estimated: false, cacheSavedNanos: uncached - listed };
  if (!price.markup) return charge;
  // Only a router knows which host it chose. If it does not say what that cost, the most that it can have is charged.
  return cost_usd === undefined
    ? { usage, nanos: Math.ceil(Math.max(listed, uncached) * price.markup), estimated: true, cacheSavedNanos: 0 }
    : { ...charge, nanos: toNanosUp(cost_usd) };
}

/** For a call that was cut off or reported no usage: its reported, else bounded, input and its whole output limit. */
export function estimatedCharge(allowance: Allowance, reportedInput: BilledUsage | null): Charge {
  const output = { output_tokens: allowance.outputTokens };
  if (reportedInput)
    return { ...exactCharge(allowance.price, { ...reportedInput, ...output, cost_usd: undefined }), estimated: true };
  const usage = { ...NO_USAGE, input_tokens: allowance.inputTokens, ...output };
  return { usage, nanos: allowance.heldNanos, estimated: true, cacheSavedNanos: 0 };
}

/** A request that the provider refused before any output costs nothing. */
export function chargeFor(allowance: Allowance, outcome: CallOutcome): Charge {
  if (outcome.kind === "failed") return outcome.billable ? estimatedCharge(allowance, outcome.usage) : NO_CHARGE;
  return outcome.usage ? exactCharge(allowance.price, outcome.usage) : estimatedCharge(allowance, null);
}
