/** A mistake that the user can fix. It is shown without a stack, so its message says what to do. */
export class CommandError extends Error {
  override name = "CommandError";
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}

/** For a request's `catch`: what is not there is undefined, and any other failure is thrown on. */
export function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
}
