import type { RunEvent } from "../../contract/events.ts";
import type { FeedEvent } from "../../contract/feed.ts";
import type { RunStatus, RunSummary } from "../../contract/runs.ts";
import type { Api } from "./api.ts";
import { isApiError } from "./api-error.ts";
import { channel } from "./channel.ts";
import type { FeedStatus } from "./feed.ts";
import { type LiveOptions, listen } from "./live.ts";
import { isTransient, pause } from "./retry.ts";

const SWEEP_MS = 15_000;
/** Runs can reach the ledger out of order, so each sweep overlaps the previous one by this much. */
const OVERLAP_MS = 10_000;
/** Far more than two sweeps can list, so a run that is dropped from the set is never seen again. */
const MAX_ENDED_IDS = 50_000;

export type AttachedEvent = RunEvent & { run_id: string };

/**
 * Yields all events of an agent's runs. The feed reports new runs quickly, and periodic sweeps of the ledger find any
 * that it missed. Each run is then read from its own event stream, which includes deltas and has no gaps.
 */
export function attach(api: Api, token: string, agent: string, options: LiveOptions): AsyncGenerator<AttachedEvent> {
  return channel(async ({ send, fail, signal }) => {
    const following = new Set<string>();
    const ended = new Set<string>();

    async function relay(run_id: string): Promise<void> {
      try {
        for await (const event of api.events(run_id, { signal })) await send({ ...event, run_id });
      } catch (error) {
        // Most likely the run's session was deleted.
        if (!isApiError(error, "not_found")) throw error;
      }
      following.delete(run_id);
      ended.add(run_id);
      const [oldest = ""] = ended;
      if (ended.size > MAX_ENDED_IDS) ended.delete(oldest);
    }

    function follow(id: string): void {
      if (following.has(id) || ended.has(id)) return;
      following.add(id);
      relay(id).catch(fail);
    }

    await api.request("GET /v1/agents/{agent}", { params: { agent }, signal });
    const { items: latest } = await api.request("GET /v1/runs", { query: { agent }, signal });
    // The feed lags by up to a second, so it may still report these runs.
    for (const { id, ended_at } of latest) if (ended_at) ended.add(id);
    const sweep = await createSweep({ api, agent, signal, follow, latest: latest[0] });
    let sweeping = Promise.resolve();
    const sweepNext = () =>
      (sweeping = sweeping.then(sweep).catch((error) => void (isTransient(error) || fail(error))));

    const onEvent = (event: FeedEvent) => "run_id" in event && event.agent === agent && follow(event.run_id);
    function onStatus(status: FeedStatus): void {
      if (status === "live") void sweepNext();
      options.onStatus?.(status);
    }
    listen({ url: api.url, token, onEvent, onStatus }, signal, fail);
    for (;;) await pause(SWEEP_MS, signal).then(sweepNext);
  }, options.signal);
}

interface SweepOptions {
  api: Api;
  agent: string;
  signal: AbortSignal;
  follow(id: string): void;
  /** The first sweep starts at this run's timestamp. Only server times are used, as the local clock may be wrong. */
  latest: RunSummary | undefined;
}

/** Follows the runs in progress. Returns a function that follows the runs started since its last call. */
async function createSweep({ api, agent, signal, follow, latest }: SweepOptions): Promise<() => Promise<void>> {
  const list = (status?: RunStatus) => api.items("GET /v1/runs", { query: { agent, status }, signal });
  const timeOf = (run: RunSummary) => Date.parse(run.created_at);
  // A queued run has no events yet, and there may be thousands, so it is followed only once it leaves the queue.
  const queued = new Set<string>();

  let sweptUntil = latest ? timeOf(latest) : 0;
  for await (const { id } of list("queued")) queued.add(id);
  for (const status of ["running", "waiting"] as const) for await (const { id } of list(status)) follow(id);

  return async () => {
    let newest = 0;
    for await (const run of list()) {
      if (timeOf(run) <= sweptUntil) break;
      newest = Math.max(newest, timeOf(run));
      if (run.status === "queued") queued.add(run.id);
      else follow(run.id);
    }
    sweptUntil = Math.max(sweptUntil, newest - OVERLAP_MS);

    const dequeued = new Set(queued);
    if (dequeued.size > 0) for await (const { id } of list("queued")) dequeued.delete(id);
    for (const id of dequeued) {
      queued.delete(id);
      follow(id);
    }
  };
}
