import type { RunEvent } from "../sdk/client/index.ts";
import { progressOf } from "./follow-run.ts";
import { note, write } from "./terminal.ts";

/**
 * Prints a run's events: the model's text to stdout, and the rest to stderr. A program reading a pipe cannot tell that
 * text was discarded, so a pipe gets each model call only once it ends, and no drafts of a validated answer.
 */
export function createAnswerPrinter({ stream }: { stream: boolean }): (event: RunEvent) => void {
  /** The most recent text that the current model call printed. */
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
        // The next call continues a truncated answer, possibly in the middle of a word.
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
        // On a terminal both streams share a line. In a pipe, the answer must not gain a line break.
        if (isLive) endLine();
        note(line);
      }
    }
  };
}
