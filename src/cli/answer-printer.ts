import type { RunEvent } from "../client/index.ts";
import { progressOf } from "./follow-run.ts";
import { note, write } from "./terminal.ts";

/** Prints a run's events: the model's text on standard output, and the rest on standard error. */
export function createAnswerPrinter({ stream }: { stream: boolean }): (event: RunEvent) => void {
  /** The last of the text that the current model call has printed. */
  let printed = "";

  function append(text: string): void {
    write(text);
    printed = text || printed;
  }

  function endLine(): void {
    if (printed !== "" && !printed.endsWith("\n")) append("\n");
  }

  return (event) => {
    switch (event.event) {
      case "text.delta":
        if (stream) append(event.data.text);
        return;
      case "model.started":
        printed = "";
        return;
      case "model.ended":
        endLine();
        return;
      case "model.discarded":
        endLine();
        note(`discarded${printed === "" ? " a model call" : " the text above"}: ${event.data.reason}`);
        return;
      case "run.ended":
        if (!stream) append(event.data.output ?? "");
        endLine();
        return;
      default: {
        const line = progressOf(event);
        if (line === undefined) return;
        // On a terminal the two streams share a line; in a pipe the answer must not gain a break.
        if (process.stdout.isTTY) endLine();
        note(line);
      }
    }
  };
}
