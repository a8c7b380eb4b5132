type Delta = { kind: "text.delta" | "thinking.delta"; text: string };

/** The first words are shown almost at once; after that, a row for every few words would cost more than it gives. */
const FIRST_MS = 10;
const EVERY_MS = 100;

/** Merges a stream's deltas before they are stored. */
export class DeltaBuffer {
  readonly #onDue: () => void;
  #pending: Delta[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #delayMs = FIRST_MS;

  /** `onDue` should store what `take` gives. */
  constructor(onDue: () => void) {
    this.#onDue = onDue;
  }

  add({ kind, text }: Delta): void {
    const last = this.#pending.at(-1);
    if (last?.kind === kind) last.text += text;
    else this.#pending.push({ kind, text });
    this.#timer ??= setTimeout(this.#onDue, this.#delayMs);
  }

  take(): Delta[] {
    const taken = this.#pending;
    if (this.#timer !== undefined) clearTimeout(this.#timer);
    this.#pending = [];
    this.#timer = undefined;
    this.#delayMs = EVERY_MS;
    return taken;
  }
}
