/** The HTTP status of each error that a request can be refused with. */
export const HTTP_STATUS_BY_CODE = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  write_path_violation: 403,
  not_found: 404,
  agent_busy: 409,
  conflict: 409,
  already_decided: 409,
  idempotency_mismatch: 409,
  too_large: 413,
  invalid_agent: 422,
  too_many_queued: 429,
  internal: 500,
  not_configured: 503,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof HTTP_STATUS_BY_CODE;

/** Codes that a run or a tool call can end with. */
export type FailureCode =
  | RefusalCode
  | "budget_exceeded"
  | "model_unpriced"
  | "provider_not_configured"
  | "provider_error"
  | "context_overflow"
  | "empty_response"
  | "invalid_output"
  | "output_truncated"
  | "model_refused"
  | "repeated_failure"
  | "max_steps"
  | "review_rejected"
  | "too_many_attempts"
  | "timed_out"
  | "cancelled"
  | "hop_limit"
  | "run_limit"
  | "not_in_roster"
  | "self_delegation"
  | "nested_delegation"
  | "invalid_tool_input"
  | "unknown_tool"
  | "tool_failed"
  | "denied"
  | "outcome_unknown";

/** A failure as a value. The message says what to do. */
export interface Failure {
  code: FailureCode;
  message: string;
  details?: unknown;
}

/** The only exception that is thrown on purpose. The API turns it into a response, the tool pipeline into a result. */
export class HoldfastError extends Error implements Failure {
  override name = "HoldfastError";
  code: FailureCode;
  details?: unknown;

  constructor(code: FailureCode, message: string, details?: unknown) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** Checks the name, because an error that crosses RPC keeps its fields but not its class. */
export function isHoldfastError(error: unknown): error is HoldfastError {
  return error instanceof Error && error.name === "HoldfastError";
}

export function failureOf({ code, message, details }: Failure): Failure {
  return details === undefined ? { code, message } : { code, message, details };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const noSuchAgent = (name: string) =>
  new HoldfastError("not_found", `There is no agent ${name}. Create it with \`holdfast push\`.`);

export const noSuchRun = () => new HoldfastError("not_found", "There is no run with that id. GET /v1/runs lists them.");

/** What to log for an unexpected error. */
export const stackOf = (error: unknown): unknown => (error instanceof Error ? error.stack : error);
