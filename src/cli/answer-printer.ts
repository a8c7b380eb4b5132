import type { RunEvent } from "../sdk/client/index.ts";
import { progressOf } from "./follow-run.ts";
import { note, write } from "./terminal.ts";

/**
 * Prints a run's events: the model's text on standard output, and the rest on standard error. What reads a pipe cannot
 * see that text was discarded, so a pipe gets each model call once it has ended, and no draft of a checked answer.
 */
export function createAnswerPrinter({ stream }: { stream: boolean }): (event: RunEvent) => void {
  /** The last of the text that the current model call has printed. */
  let printed = "";
  let unconfirmed = "";
  let printsTurns = stream;
  const isLive = process.stdout.isTTY;

  function append(text: string): void {
    write(text);
    printed = text || printed;
  }

  function endLine(): void {
    if (printed !== "" && !printed.endsWith("\n")) append("\n");
  }

  return (event) => {
    switch (event.event) {
      case "run.started":
        if (event.data.checked && !isLive) printsTurns = false;
        return;
      case "text.delta":
        if (printsTurns && isLive) append(event.data.text);
        else if (printsTurns) unconfirmed += event.data.text;
        return;
      case "model.started":
        if (isLive) printed = "";
        unconfirmed = "";
        return;
      case "model.ended":
        append(unconfirmed);
        // The next call goes on with an answer that was cut off, perhaps in mid-word.
        if (event.data.stop_reason !== "truncated") endLine();
        return;
      case "model.discarded":
        if (isLive) endLine();
        note(`discarded${isLive && printed !== "" ? " the text above" : " a model call"}: ${event.data.reason}`);
        return;
      case "run.ended":
        if (!printsTurns) append(event.data.output ?? "");
        endLine();
        return;
      default: {
        const line = progressOf(event);
        if (line === undefined) return;
        // On a terminal the two streams share a line; in a pipe the answer must not gain a break.
        if (isLive) endLine();
        note(line);
      }
    }
  };
}
