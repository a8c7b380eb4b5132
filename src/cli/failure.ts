import { ApiError } from "../sdk/client/index.ts";
import { CommandError } from "./command-error.ts";
import { printErr, printJson } from "./terminal.ts";

/** Hints that the API cannot give, because it does not know where the CLI gets its URL and token. */
const ADVICE: Record<string, string> = {
  unreachable: "Start Holdfast with `holdfast dev`, or set HOLDFAST_URL to where it runs.",
  not_cancelled: "See `holdfast runs`.",
  unexpected_reply: "HOLDFAST_URL must be the address of the Worker, without /v1.",
  unauthorized: "Run `holdfast login` or set HOLDFAST_TOKEN; `holdfast dev` prints a token when it starts.",
};

/** Prints an error that the user can fix. Any other error is a bug, and is rethrown with its stack trace. */
export function reportFailure(error: unknown, { json }: { json: boolean }): void {
  const isFileError = error instanceof Error && "syscall" in error;
  if (!(error instanceof ApiError || error instanceof CommandError || isFileError)) throw error;

  const { code, details } = error instanceof ApiError ? error : { code: "command_failed", details: undefined };
  const message = [error.message, ADVICE[code]].filter(Boolean).join("\n");
  if (json) printJson({ error: { code, message, details } });
  else printErr(`error: ${message}`);
  process.exitCode = 1;
}
