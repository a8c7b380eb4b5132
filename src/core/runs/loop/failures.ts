import type { Failure, FailureCode } from "../../../contract/errors.ts";
import { textOf } from "../steps/queries.ts";
import type { DiscardReason, LoggedStep, TurnStep } from "../steps/steps.ts";

const PROVIDER_ERRORS: DiscardReason[] = [
  "transient",
  "account",
  "rejected",
  "malformed",
  "declined",
  "context_overflow",
];

const CODES: Partial<Record<DiscardReason, FailureCode>> = {
  context_overflow: "context_overflow",
  declined: "model_refused",
};

export const isFinalFailure = (call: LoggedStep<"model.discarded">): boolean =>
  PROVIDER_ERRORS.includes(call.reason) && call.retryAt === undefined;

export function failureOfCall(call: LoggedStep<"model.discarded"> | undefined): Failure {
  const code = (call && CODES[call.reason]) ?? "provider_error";
  return { code, message: call?.message ?? "The provider failed." };
}

/** Why a turn without tool calls to run is not a usable answer either. */
export function turnProblem({ stop, parts, charge }: Pick<TurnStep, "stop" | "parts" | "charge">): Failure | undefined {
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
