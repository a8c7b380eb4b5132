import { isHoldfastError, type RefusalCode, STATUS_OF } from "../contract/errors.ts";

const HEADERS: Partial<Record<string, Record<string, string>>> = {
  unauthorized: { "www-authenticate": "Bearer" },
  agent_busy: { "retry-after": "1" },
  too_many_queued: { "retry-after": "30" },
};

const isRefusal = (code: string): code is RefusalCode => Object.hasOwn(STATUS_OF, code);

/** The one place where an exception becomes a reply. */
export function errorReply(error: unknown): Response {
  if (!isHoldfastError(error)) {
    console.error({ event: "request.failed", error: error instanceof Error ? error.stack : error });
    const message = "Holdfast failed to handle the request. Try again; the Worker's log has the cause.";
    return Response.json({ error: { code: "internal", message } }, { status: STATUS_OF.internal });
  }
  const { code, message, details } = error;
  const status = isRefusal(code) ? STATUS_OF[code] : STATUS_OF.invalid_request;
  return Response.json({ error: { code, message, details } }, { status, headers: HEADERS[code] });
}
