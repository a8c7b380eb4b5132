import type { RunEvent } from "./events.ts";

/**
 * Turns a run's events into text for an append-only stream. Turns are separated by a blank line. When a model call is
 * discarded and retried, text that the retry repeats is not sent twice.
 */
export class AppendOnlyText {
  #isHeld: boolean;
  #hasSent = false;
  /** The current answer, which spans several calls if it is truncated: the text sent, received, and completed. */
  #sent = "";
  #received = "";
  #completed = "";
  #isAnswerComplete = false;

  /** With `isHeld`, all text is withheld until `end`. */
  constructor({ isHeld = false } = {}) {
    this.#isHeld = isHeld;
  }

  /** Returns the text to send for an event, or null if it contradicts the text already sent. */
  add({ event, data }: RunEvent): string | null {
    if (event === "run.started") this.#isHeld ||= data.checked === true;
    if (event === "model.started" && this.#isAnswerComplete) this.#beginAnswer();
    if (event === "model.discarded") this.#received = this.#completed;
    if (event === "tool.started") this.#isAnswerComplete = true;
    if (event === "model.ended") {
      this.#completed = this.#received;
      this.#isAnswerComplete = data.stop_reason !== "truncated";
    }
    if (event !== "text.delta" || this.#isHeld) return "";
    this.#received += data.text;
    return this.#sent.startsWith(this.#received) ? "" : this.end(this.#received);
  }

  /** Returns the unsent rest of the answer, or null if the answer does not start with the text already sent. */
  end(answer: string): string | null {
    if (!answer.startsWith(this.#sent)) return null;
    const rest = answer.slice(this.#sent.length);
    const gap = rest && this.#hasSent && !this.#sent ? "\n\n" : "";
    this.#sent = answer;
    this.#hasSent ||= rest !== "";
    return gap + rest;
  }

  #beginAnswer(): void {
    this.#sent = this.#received = this.#completed = "";
    this.#isAnswerComplete = false;
  }
}
