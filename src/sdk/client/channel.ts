interface Producer<Value> {
  /** Resolves when the reader takes the value, which gives the producer backpressure. */
  send(value: Value): Promise<void>;
  /** The number of values that have not been read yet. */
  backlog(): number;
  /** Ends the reader's loop with this error. */
  fail(error: unknown): void;
  /** Aborts when the reader's loop ends for any reason. */
  signal: AbortSignal;
}

/** Merges producers into one iterator. Starts on the first read, and ends without an error when `until` aborts. */
export async function* channel<Value>(
  start: (producer: Producer<Value>) => Promise<void>,
  until?: AbortSignal,
): AsyncGenerator<Value> {
  if (until?.aborted) return;
  const waiting: { value: Value; taken(): void }[] = [];
  const done = new AbortController();
  const { signal } = done;
  let failure: { error: unknown } | undefined;
  let wake = () => {};

  function end(): void {
    done.abort();
    for (const { taken } of waiting.splice(0)) taken();
    wake();
  }
  function fail(error: unknown): void {
    if (!signal.aborted) failure = { error };
    end();
  }
  const send = (value: Value) =>
    new Promise<void>((taken) => {
      if (signal.aborted) return taken();
      waiting.push({ value, taken });
      wake();
    });

  until?.addEventListener("abort", end);
  try {
    start({ send, backlog: () => waiting.length, fail, signal }).catch(fail);
    while (!signal.aborted) {
      const next = waiting.shift();
      if (next) {
        next.taken();
        yield next.value;
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
    if (failure) throw failure.error;
  } finally {
    until?.removeEventListener("abort", end);
    end();
  }
}
