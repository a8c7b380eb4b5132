import { messageOf } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";

/**
 * A request that was refused or not answered. Besides the API's codes there are `unreachable`, for no reply
 * or a broken one, and `unexpected_reply`, for one that Holdfast did not write.
 */
export class ApiError extends Error {
  override name = "ApiError";
  /** Zero when there was no reply. */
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

export function unreachable(url: string, cause: unknown): ApiError {
  // Node says only "fetch failed", and keeps the reason one level down.
  const reason = messageOf(cause instanceof Error && cause.cause ? cause.cause : cause) || messageOf(cause);
  return new ApiError({ status: 0, code: "unreachable", message: `No answer from ${url} (${reason}).`, cause });
}

export function unexpectedReply(url: string, { status, headers }: Response): ApiError {
  const type = headers.get("content-type") ?? "no content type";
  const message = `${url} answered ${status} with ${type}, which is not a reply from Holdfast. Check the URL.`;
  return new ApiError({ status, code: "unexpected_reply", message });
}

export async function refusal(url: string, response: Response): Promise<ApiError> {
  try {
    const { code, message, details }: Partial<ErrorObject> = JSON.parse(await response.text()).error;
    if (typeof code === "string" && typeof message === "string") {
      return new ApiError({ status: response.status, code, message, details });
    }
  } catch {
    // A proxy's error page, most likely.
  }
  return unexpectedReply(url, response);
}
