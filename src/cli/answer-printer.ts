import type { RunEvent } from "../sdk/client/index.ts";
import { progressLine } from "./follow-run.ts";
import { printErr, write } from "./terminal.ts";

/**
 * Prints a run's events: the model's text to stdout, and the rest to stderr. A program reading a pipe cannot tell that
 * text was discarded, so a pipe gets each model call only once it ends, and no drafts of a validated answer.
 */
export function createAnswerPrinter({ stream }: { stream: boolean }): (event: RunEvent) => void {
  /** The most recent text that the current model call printed. */
  let printed = "";
  let buffered = "";
  let printsTurns = stream;
  const { isTTY } = process.stdout;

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
        if (event.data.checked && !isTTY) printsTurns = false;
        return;
      case "text.delta":
        if (printsTurns && isTTY) append(event.data.text);
        else if (printsTurns) buffered += event.data.text;
        return;
      case "model.started":
        if (isTTY) printed = "";
        buffered = "";
        return;
      case "model.ended":
        append(buffered);
        // The next call continues a truncated answer, possibly in the middle of a word.
        if (event.data.stop_reason !== "truncated") endLine();
        return;
      case "model.discarded":
        if (isTTY) endLine();
        printErr(`discarded${isTTY && printed !== "" ? " the text above" : " a model call"}: ${event.data.reason}`);
        return;
      case "run.ended":
        if (!printsTurns) append(event.data.output ?? "");
        endLine();
        return;
      default: {
        const line = progressLine(event);
        if (line === undefined) return;
        // On a terminal both streams share a line. In a pipe, the answer must not gain a line break.
        if (isTTY) endLine();
        printErr(line);
      }
    }
  };
}
