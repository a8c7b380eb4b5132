type Delta = { kind: "text.delta" | "thinking.delta"; text: string };

/** The first words are shown almost at once; after that, a row for every few words would cost more than it is worth. */
const FIRST_MS = 10;
const EVERY_MS = 100;
/** Each row is billed, so text that nobody is reading is stored only this often. */
const UNREAD_MS = 1000;

interface Options {
  isRead(): boolean;
  /** Should store what `take` gives. */
  onDue(): void;
}

/** Merges a stream's deltas before they are stored. */
export class DeltaBuffer {
  readonly #options: Options;
  #pending: Delta[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isFirst = true;

  constructor(options: Options) {
    this.#options = options;
  }

  add({ kind, text }: Delta): void {
    const last = this.#pending.at(-1);
    if (last?.kind === kind) last.text += text;
    else this.#pending.push({ kind, text });
    if (this.#timer === undefined) this.#wait(this.#isFirst ? FIRST_MS : EVERY_MS);
  }

  take(): Delta[] {
    const taken = this.#pending;
    if (this.#timer !== undefined) clearTimeout(this.#timer);
    this.#pending = [];
    this.#timer = undefined;
    this.#isFirst = false;
    return taken;
  }

  #wait(ms: number, waitedMs = ms): void {
    this.#timer = setTimeout(() => {
      if (this.#isFirst || waitedMs >= UNREAD_MS || this.#options.isRead()) this.#options.onDue();
      else this.#wait(EVERY_MS, waitedMs + EVERY_MS);
    }, ms);
  }
}
