/** An error that the user can fix. It is shown without a stack trace, so its message must say what to do. */
export class CommandError extends Error {
  override name = "CommandError";
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.some((code) => code === error.code);
}

/** A `catch` handler that returns undefined for `not_found`, and rethrows any other error. */
export function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
}
