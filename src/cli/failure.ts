import { ApiError } from "../sdk/client/index.ts";
import { CommandError } from "./command-error.ts";
import { note, printJson } from "./terminal.ts";

/** What the API's own message cannot know: where this command gets its URL and token. */
const ADVICE: Record<string, string> = {
  unreachable: "Start Holdfast with `holdfast dev`, or set HOLDFAST_URL to where it runs.",
  not_cancelled: "See `holdfast runs`.",
  unexpected_reply: "HOLDFAST_URL must be the address of the Worker, without /v1.",
  unauthorized:
    "Give `holdfast login` or HOLDFAST_TOKEN a token of this Holdfast; `holdfast dev` prints one as it starts.",
};

/** Reports an error that is the user's to fix. Any other is a bug, and is thrown on with its stack. */
export function reportFailure(error: unknown, { json }: { json: boolean }): void {
  const isFileError = error instanceof Error && "syscall" in error;
  if (!(error instanceof ApiError || error instanceof CommandError || isFileError)) throw error;

  const { code, details } = error instanceof ApiError ? error : { code: "command_failed", details: undefined };
  const message = [error.message, ADVICE[code]].filter(Boolean).join("\n");
  if (json) printJson({ error: { code, message, details } });
  else note(`error: ${message}`);
  process.exitCode = 1;
}
