export interface Watchdog {
  /** Aborts with the caller's signal, or after a silence. Its reason is an error that says which. */
  signal: AbortSignal;
  /** Notes a sign of life. */
  heard(): void;
  /** Aborts after `ms`, whatever is heard meanwhile. Only the first call counts. */
  hurry(ms: number): void;
  /** Closes the socket now. */
  abort(): void;
  release(): void;
}

/** One timer watches a whole call: it is set again when it fires, not at each chunk. */
export function startWatchdog({ signal, silenceMs }: { signal: AbortSignal; silenceMs: number }): Watchdog {
  const controller = new AbortController();
  const abort = () => controller.abort(new Error("it was cancelled"));
  let heardAt = Date.now();
  let isHurried = false;
  let timer = setTimeout(check, silenceMs);

  function check() {
    const leftMs = heardAt + silenceMs - Date.now();
    if (leftMs > 0) timer = setTimeout(check, leftMs);
    else controller.abort(new Error(`it was silent for ${silenceMs / 1000} seconds`));
  }

  if (signal.aborted) abort();
  signal.addEventListener("abort", abort, { once: true });
  return {
    signal: controller.signal,
    abort,
    heard() {
      heardAt = Date.now();
    },
    hurry(ms) {
      if (isHurried) return;
      isHurried = true;
      clearTimeout(timer);
      timer = setTimeout(abort, ms);
    },
    release() {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    },
  };
}
