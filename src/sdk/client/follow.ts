import type { RunEvent } from "../../contract/events.ts";
import type { Run } from "../../contract/runs.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { createApprover, type OnApproval } from "./approvals.ts";
import { retrying } from "./retry.ts";

/** How long an aborted call waits for its run to end. */
const CANCEL_WAIT_MS = 5000;

/** A run, or a function that starts one. The function gets a separate signal, as cancelling needs the run's id. */
export type RunSource = string | { id: string } | ((signal: AbortSignal) => Promise<{ id: string }>);

export interface WatchOptions {
  /** Cancels the run. Events continue until `run.ended`. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  onApproval?: OnApproval;
}

/** Yields a run's events, and returns the ended run. Breaking out of the loop does not cancel the run. */
export async function* watchRun(api: Api, source: RunSource, options: WatchOptions): AsyncGenerator<RunEvent, Run> {
  const { onEvent, onApproval, signal: cancelled } = options;
  if (typeof source === "function") cancelled?.throwIfAborted();
  const stop = new AbortController();
  const { signal } = stop;
  const fail = (error: unknown) => stop.abort(error);
  const approve = onApproval && createApprover({ api, onApproval, signal, onError: fail });
  const started = resolveRunId(source, signal);
  let cancelTimer: ReturnType<typeof setTimeout> | undefined;
  let cancelling: Promise<unknown> | undefined;

  function cancel(): void {
    const message = "Holdfast has not confirmed the cancellation, so the run may still be running.";
    cancelTimer = setTimeout(() => fail(new ApiError({ status: 0, code: "not_cancelled", message })), CANCEL_WAIT_MS);
    const send = (id: string) => api.request("POST /v1/runs/{id}/cancel", { params: { id }, signal });
    cancelling = started.then((id) => retrying(() => send(id), api.retryDelaysMs, signal)).catch(fail);
  }
  if (cancelled?.aborted) cancel();
  else cancelled?.addEventListener("abort", cancel);

  try {
    const id = await started;
    for await (const event of api.events(id, { signal })) {
      onEvent?.(event);
      approve?.(event);
      yield event;
      if (event.event === "run.ended") return event.data;
    }
    throw new Error(`The events of ${id} ended before the run did.`);
  } finally {
    cancelled?.removeEventListener("abort", cancel);
    // If the caller aborts and immediately breaks out of the loop, the run must still be cancelled.
    await cancelling;
    clearTimeout(cancelTimer);
    stop.abort();
  }
}

async function resolveRunId(source: RunSource, signal: AbortSignal): Promise<string> {
  const run = typeof source === "function" ? await source(signal) : source;
  return typeof run === "string" ? run : run.id;
}

/** Returns the ended run, whatever its status. */
export async function followRun(api: Api, source: RunSource, options: WatchOptions): Promise<Run> {
  const events = watchRun(api, source, options);
  for (;;) {
    const next = await events.next();
    if (next.done) return next.value;
  }
}
