import { ApiError } from "./api-error.ts";

/** About a minute in total, which outlasts a restart or a deploy. */
export const RETRY_DELAYS_MS: readonly number[] = [
  50, 250, 500, 1000, 1000, 2000, 2000, 3000, 5000, 5000, 10_000, 10_000, 10_000, 10_000,
];

export function isTransient(error: unknown): error is ApiError {
  if (!(error instanceof ApiError) || error.code === "not_configured") return false;
  return error.code === "unreachable" || error.status === 408 || error.status === 429 || error.status >= 500;
}

/** Retries a transient error once after each delay. `work` must be idempotent. */
export async function retrying<Result>(
  work: () => Promise<Result>,
  delaysMs: readonly number[],
  signal?: AbortSignal,
): Promise<Result> {
  for (const delayMs of delaysMs) {
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    await pause(delayMs, signal);
  }
  return work();
}

/** Rejects with the signal's reason if it is aborted. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    function abort() {
      clearTimeout(timer);
      reject(signal?.reason);
    }
    signal?.addEventListener("abort", abort, { once: true });
  });
}
