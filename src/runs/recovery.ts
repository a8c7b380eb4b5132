import type { Failure, FailureCode } from "../contract/errors.ts";
import type { CallFault } from "../models/types.ts";
import { textOf } from "./queries.ts";
import type { DiscardReason, Logged } from "./steps.ts";

/** Of one request to one model. Each try has its own hold. */
const MAX_TRIES = 4;
const FIRST_PAUSE_MS = 1000;

/** A provider that asks for longer than this is treated as down. */
const MAX_PAUSE_MS = 10 * 60_000;

const PROVIDER_FAULTS: DiscardReason[] = ["transient", "account", "rejected", "declined", "context_overflow"];

const CODES: Partial<Record<DiscardReason, FailureCode>> = {
  context_overflow: "context_overflow",
  declined: "model_refused",
};

/** How long to pause before the next try, or undefined to give up. `tries` counts the one that has just failed. */
export function pauseAfter(
  { fault, retryAfterMs }: { fault: CallFault; retryAfterMs?: number },
  tries: number,
  random: number,
): number | undefined {
  if (fault !== "transient" || tries >= MAX_TRIES || (retryAfterMs ?? 0) > MAX_PAUSE_MS) return undefined;
  const backoff = FIRST_PAUSE_MS * 2 ** (tries - 1) * (0.5 + random / 2);
  return Math.ceil(Math.max(backoff, retryAfterMs ?? 0));
}

export const isGivenUp = (call: Logged<"model.discarded">): boolean =>
  PROVIDER_FAULTS.includes(call.reason) && call.retryAt === undefined;

export function faultOf(call: Logged<"model.discarded"> | undefined): Failure {
  const code = (call && CODES[call.reason]) ?? "provider_error";
  return { code, message: call?.message ?? "The provider failed." };
}

/** Why a turn that asks for no more work is not an answer either. */
export function turnProblem({
  stop,
  parts,
  charge,
}: Pick<Logged<"model.ended">, "stop" | "parts" | "charge">): Failure | undefined {
  switch (stop) {
    case "truncated":
      return {
        code: "output_truncated",
        message: `The answer was cut off at ${charge.usage.output_tokens} tokens. Raise \`max_output_tokens\`.`,
      };
    case "refusal":
      return {
        code: "model_refused",
        message: "The model refused to answer. Reword the request, or use another model.",
      };
    case "context_overflow":
      return {
        code: "context_overflow",
        message: "The answer ran past the model's context window. Start a new session, or send less.",
      };
    case "end":
    case "tool_calls":
      return /\S/.test(textOf(parts))
        ? undefined
        : { code: "empty_response", message: "The model gave an empty answer. Try again, or use another model." };
  }
}
