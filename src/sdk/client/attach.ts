import type { RunEvent } from "../../contract/events.ts";
import type { FeedEvent } from "../../contract/feed.ts";
import type { RunStatus, RunSummary } from "../../contract/runs.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { channel } from "./channel.ts";
import type { FeedStatus } from "./feed.ts";
import { type LiveOptions, listen } from "./live.ts";
import { mayPass, pause } from "./retry.ts";

const SWEEP_MS = 15_000;
/** A run can reach the ledger after a later one has, so each sweep reads this far into the one before. */
const OVERLAP_MS = 10_000;
/** Far more than two sweeps list, so no run that has been forgotten is met again. */
const ENDED_REMEMBERED = 50_000;

export type AttachedEvent = RunEvent & { run_id: string };

/**
 * The events of an agent's runs, each run from its first. The feed tells quickly which runs there are, sweeps of the
 * ledger find those that it missed, and each is read from its own stream, which has the deltas and no gaps.
 */
export function attach(api: Api, token: string, agent: string, options: LiveOptions): AsyncGenerator<AttachedEvent> {
  return channel(async ({ send, fail, signal }) => {
    const following = new Set<string>();
    const ended = new Set<string>();

    async function relay(run_id: string): Promise<void> {
      try {
        for await (const event of api.events(run_id, { signal })) await send({ ...event, run_id });
      } catch (error) {
        // Its session has been deleted, most likely.
        if (!(error instanceof ApiError && error.code === "not_found")) throw error;
      }
      following.delete(run_id);
      ended.add(run_id);
      const [oldest = ""] = ended;
      if (ended.size > ENDED_REMEMBERED) ended.delete(oldest);
    }

    function follow(id: string): void {
      if (following.has(id) || ended.has(id)) return;
      following.add(id);
      relay(id).catch(fail);
    }

    await api.request("GET /v1/agents/{agent}", { params: { agent }, signal });
    const { items: latest } = await api.request("GET /v1/runs", { query: { agent }, signal });
    // The feed is up to a second late, and may yet tell of these.
    for (const { id, ended_at } of latest) if (ended_at) ended.add(id);
    const sweep = await createSweep({ api, agent, signal, follow, latest: latest[0] });
    let sweeping = Promise.resolve();
    const sweepNext = () => (sweeping = sweeping.then(sweep).catch((error) => void (mayPass(error) || fail(error))));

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
  /** Times are all the server's, starting with this run's, so this machine's clock may be wrong. */
  latest: RunSummary | undefined;
}

/** Follows the runs that are under way. Each call of the result then follows those that have begun since. */
async function createSweep({ api, agent, signal, follow, latest }: SweepOptions): Promise<() => Promise<void>> {
  const list = (status?: RunStatus) => api.items("GET /v1/runs", { query: { agent, status }, signal });
  const timeOf = (run: RunSummary) => Date.parse(run.created_at);
  // A queued run has no events yet, and there may be thousands, so it gets no connection until it leaves the queue.
  const queued = new Set<string>();

  let sweptTo = latest ? timeOf(latest) : 0;
  for await (const { id } of list("queued")) queued.add(id);
  for (const status of ["running", "waiting"] as const) for await (const { id } of list(status)) follow(id);

  return async () => {
    let newest = 0;
    for await (const run of list()) {
      if (timeOf(run) <= sweptTo) break;
      newest = Math.max(newest, timeOf(run));
      if (run.status === "queued") queued.add(run.id);
      else follow(run.id);
    }
    sweptTo = Math.max(sweptTo, newest - OVERLAP_MS);

    const left = new Set(queued);
    if (left.size > 0) for await (const { id } of list("queued")) left.delete(id);
    for (const id of left) {
      queued.delete(id);
      follow(id);
    }
  };
}
