import { messageOf } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";

/**
 * A request that was rejected or got no response. Besides the API's codes, `code` can be `unreachable` (no response, or
 * an incomplete one) or `unexpected_reply` (a response that did not come from Holdfast).
 */
export class ApiError extends Error {
  override name = "ApiError";
  /** Zero when there was no response. */
  readonly status: number;
  readonly code: string;
  readonly details?: unknown;

  constructor({ status, code, message, details, cause }: ErrorObject & { status: number; cause?: unknown }) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = code;
    this.details = details;
  }
}

export const isApiError = (error: unknown, ...codes: string[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

export function unreachable(url: string, cause: unknown): ApiError {
  // Node's message is only "fetch failed". The reason is in `cause`.
  const reason = messageOf(cause instanceof Error && cause.cause ? cause.cause : cause) || messageOf(cause);
  return new ApiError({ status: 0, code: "unreachable", message: `No response from ${url} (${reason}).`, cause });
}

export function unexpectedReply(url: string, { status, headers }: Response): ApiError {
  const type = headers.get("content-type") ?? "no content type";
  const message = `${url} returned ${status} with ${type}, which is not a Holdfast response. Check the URL.`;
  return new ApiError({ status, code: "unexpected_reply", message });
}

export async function readApiError(url: string, response: Response): Promise<ApiError> {
  try {
    const { code, message, details }: Partial<ErrorObject> = JSON.parse(await response.text()).error;
    if (typeof code === "string" && typeof message === "string") {
      return new ApiError({ status: response.status, code, message, details });
    }
  } catch {
    // Most likely a proxy's error page.
  }
  return unexpectedReply(url, response);
}
