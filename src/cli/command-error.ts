/** A mistake that the user can mend. It is shown without a stack, so its message says what to do. */
export class CommandError extends Error {
  override name = "CommandError";
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}
