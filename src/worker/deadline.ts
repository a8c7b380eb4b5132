/** Runs `work`, and stops waiting when `signal` aborts or the timeout expires, even if `work` ignores that. */
export async function withDeadline<Result>(
  { signal, timeoutS }: { signal?: AbortSignal; timeoutS?: number },
  work: (signal: AbortSignal) => Result,
): Promise<Awaited<Result>> {
  signal?.throwIfAborted();
  const own = new AbortController();
  const { promise: stopped, reject } = Promise.withResolvers<never>();
  function stop(reason: unknown): void {
    reject(reason);
    own.abort(reason);
  }
  const cancel = () => stop(signal?.reason);
  const timer = timeoutS
    ? setTimeout(stop, timeoutS * 1000, new Error(`It exceeded its limit of ${timeoutS} seconds.`))
    : null;
  signal?.addEventListener("abort", cancel);
  try {
    return await Promise.race([work(own.signal), stopped]);
  } finally {
    if (timer !== null) clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}
