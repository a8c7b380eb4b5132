import type { RunEvent } from "./events.ts";

/**
 * A run's text for a stream that can take nothing back. Turns are set apart by a blank line. When a model call is
 * discarded and made again, what the new one repeats is not sent twice.
 */
export class GrowingText {
  #isHeld: boolean;
  #hasSent = false;
  /** Of the present answer, which spans several calls if it is cut off: what has been sent, said, and finished. */
  #sent = "";
  #said = "";
  #finished = "";
  #isOver = false;

  /** With `isHeld`, no text is given until `end`. */
  constructor({ isHeld = false } = {}) {
    this.#isHeld = isHeld;
  }

  /** The text to send for an event, or null if what has been sent is no longer true. */
  add({ event, data }: RunEvent): string | null {
    if (event === "run.started") this.#isHeld ||= data.checked === true;
    if (event === "model.started" && this.#isOver) this.#beginAnswer();
    if (event === "model.discarded") this.#said = this.#finished;
    if (event === "tool.started") this.#isOver = true;
    if (event === "model.ended") {
      this.#finished = this.#said;
      this.#isOver = data.stop_reason !== "truncated";
    }
    if (event !== "text.delta" || this.#isHeld) return "";
    this.#said += data.text;
    return this.#sent.startsWith(this.#said) ? "" : this.end(this.#said);
  }

  /** What is left to send of the answer, or null if it does not begin with what has been sent. */
  end(answer: string): string | null {
    if (!answer.startsWith(this.#sent)) return null;
    const rest = answer.slice(this.#sent.length);
    const gap = rest && this.#hasSent && !this.#sent ? "\n\n" : "";
    this.#sent = answer;
    this.#hasSent ||= rest !== "";
    return gap + rest;
  }

  #beginAnswer(): void {
    this.#sent = this.#said = this.#finished = "";
    this.#isOver = false;
  }
}
