import {
  type Failure,
  failureOf,
  HTTP_STATUS_BY_CODE,
  isHoldfastError,
  type RefusalCode,
  stackOf,
} from "../../contract/errors.ts";
import { isStoreClosed } from "../../storage/format.ts";

const HEADERS: Partial<Record<string, Record<string, string>>> = {
  unauthorized: { "www-authenticate": "Bearer" },
  agent_busy: { "retry-after": "1" },
  too_many_queued: { "retry-after": "30" },
};

const hasHttpStatus = (code: string): code is RefusalCode => Object.hasOwn(HTTP_STATUS_BY_CODE, code);

/** Converts an exception to the error that the caller sees. An unexpected one is logged, and reported as `internal`. */
export function toFailure(error: unknown): Failure {
  if (isHoldfastError(error)) return failureOf(error);
  const closed = [error, error instanceof Error && error.cause].find(isStoreClosed);
  if (closed) return { code: "unavailable", message: closed.message };
  console.error({ event: "request.failed", error: stackOf(error) });
  const message = "Holdfast failed to handle the request. Try again; the Worker's log has the cause.";
  return { code: "internal", message };
}

/** The one place where an exception becomes a reply. */
export function errorReply(thrown: unknown): Response {
  const error = toFailure(thrown);
  const status = hasHttpStatus(error.code) ? HTTP_STATUS_BY_CODE[error.code] : HTTP_STATUS_BY_CODE.invalid_request;
  return Response.json({ error }, { status, headers: HEADERS[error.code] });
}
