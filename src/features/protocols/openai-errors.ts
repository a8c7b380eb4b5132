import { HTTP_STATUS_BY_CODE } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";

const STATUSES: Partial<Record<string, number>> = {
  ...HTTP_STATUS_BY_CODE,
  context_overflow: 400,
  budget_exceeded: 402,
  approval_required: 409,
  agent_paused: 409,
  cancelled: 409,
  provider_error: 502,
  still_running: 504,
  timed_out: 504,
};

const TYPES: Partial<Record<number, string>> = {
  401: "authentication_error",
  402: "insufficient_quota",
  403: "permission_error",
  429: "rate_limit_error",
};

const statusOf = (code: string) => STATUSES[code] ?? 500;

export function errorBody({ code, message, details }: ErrorObject) {
  const status = statusOf(code);
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  return { error: { message, type, param: null, code, details } };
}

/** OpenAI's clients try a 409 or a 5xx again unless told not to, and each try would be a new run, paid for again. */
export function openAiError(error: ErrorObject): Response {
  const headers = { "x-should-retry": String(error.code === "too_many_queued") };
  return Response.json(errorBody(error), { status: statusOf(error.code), headers });
}
