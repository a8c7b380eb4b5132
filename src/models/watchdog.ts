export interface Watchdog {
  /** Aborts on the caller's signal, the silence timeout or the time limit. The abort reason says which. */
  signal: AbortSignal;
  /** Restarts the silence timeout. */
  reset(): void;
  /** Aborts after `ms`, regardless of activity. Later calls are ignored. */
  abortAfter(ms: number): void;
  /** Closes the socket now. */
  abort(): void;
  release(): void;
}

interface Options {
  signal: AbortSignal;
  silenceMs: number;
  limitMs?: number;
}

/** Uses one timer per call, which is rescheduled when it fires rather than on every chunk. */
export function startWatchdog({ signal, silenceMs, limitMs = Infinity }: Options): Watchdog {
  const controller = new AbortController();
  const abort = () => controller.abort(new Error("it was cancelled"));
  let lastActivityAt = Date.now();
  const endsAt = lastActivityAt + limitMs;
  let isClosing = false;
  let timer = setTimeout(check, Math.min(silenceMs, limitMs));

  function check() {
    const now = Date.now();
    const leftMs = Math.min(lastActivityAt + silenceMs, endsAt) - now;
    if (leftMs > 0) timer = setTimeout(check, leftMs);
    else if (now >= endsAt) controller.abort(new Error(`it exceeded its \`timeout_s\` of ${limitMs / 1000} seconds`));
    else controller.abort(new Error(`it was silent for ${silenceMs / 1000} seconds`));
  }

  if (signal.aborted) abort();
  signal.addEventListener("abort", abort, { once: true });
  return {
    signal: controller.signal,
    abort,
    reset() {
      lastActivityAt = Date.now();
    },
    abortAfter(ms) {
      if (isClosing) return;
      isClosing = true;
      clearTimeout(timer);
      timer = setTimeout(abort, ms);
    },
    release() {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    },
  };
}
