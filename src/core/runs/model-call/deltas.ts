type Delta = { kind: "text.delta" | "thinking.delta"; text: string };

/** The first words are shown almost at once; after that, a row for every few words would cost more than it is worth. */
const FIRST_MS = 10;
const EVERY_MS = 100;
/** Each row is billed, so text that nobody is reading is stored only this often. */
const UNREAD_MS = 1000;

/** Merges a stream's deltas before they are stored. `onDue` should store what `take` returns. */
export function createDeltaBuffer({ isRead, onDue }: { isRead(): boolean; onDue(): void }) {
  let pending: Delta[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isFirst = true;

  function wait(ms: number, waitedMs = ms): void {
    timer = setTimeout(() => {
      if (isFirst || waitedMs >= UNREAD_MS || isRead()) onDue();
      else wait(EVERY_MS, waitedMs + EVERY_MS);
    }, ms);
  }

  function add({ kind, text }: Delta): void {
    const last = pending.at(-1);
    if (last?.kind === kind) last.text += text;
    else pending.push({ kind, text });
    if (timer === undefined) wait(isFirst ? FIRST_MS : EVERY_MS);
  }

  function take(): Delta[] {
    const taken = pending;
    if (timer !== undefined) clearTimeout(timer);
    pending = [];
    timer = undefined;
    isFirst = false;
    return taken;
  }

  return { add, take };
}
