export interface Watchdog {
  /** Aborts with the caller's signal, after a silence, or at its time limit. Its reason is an error that says which. */
  signal: AbortSignal;
  /** Notes a sign of life. */
  heard(): void;
  /** Aborts after `ms`, whatever is heard meanwhile. Only the first call counts. */
  hurry(ms: number): void;
  /** Closes the socket now. */
  abort(): void;
  release(): void;
}

interface Options {
  signal: AbortSignal;
  silenceMs: number;
  limitMs?: number;
}

/** One timer watches a whole call: it is set again when it fires, not at each chunk. */
export function startWatchdog({ signal, silenceMs, limitMs = Infinity }: Options): Watchdog {
  const controller = new AbortController();
  const abort = () => controller.abort(new Error("it was cancelled"));
  let heardAt = Date.now();
  const endsAt = heardAt + limitMs;
  let isHurried = false;
  let timer = setTimeout(check, Math.min(silenceMs, limitMs));

  function check() {
    const now = Date.now();
    const leftMs = Math.min(heardAt + silenceMs, endsAt) - now;
    if (leftMs > 0) timer = setTimeout(check, leftMs);
    else if (now >= endsAt) controller.abort(new Error(`it passed its \`timeout_s\` of ${limitMs / 1000} seconds`));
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
