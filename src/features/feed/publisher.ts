import { messageOf } from "../../contract/errors.ts";
import type { AgentHost, LoggedStep, RunState } from "../../core/index.ts";
import type { Feed } from "./feed-object.ts";
import { frameOf } from "./frames.ts";

/** Short enough to feel live, and long enough to batch a quick run into one call to `Feed`. */
const LIVE_BATCH_MS = 50;
/** While nobody listens, a busy agent checks this often for a new listener. An idle agent never checks. */
const IDLE_BATCH_MS = 1000;
/** Steps beyond this in one batch are dropped, which keeps a batch far below the size limit of a call. */
const BATCH_STEPS = 500;

type PendingStep = { run: RunState; step: LoggedStep };

interface PublisherDeps {
  agent: string;
  runs: Pick<AgentHost["runs"], "events" | "labels">;
  feed(): Pick<Feed, "hasListeners" | "publish">;
  later(work: () => Promise<void>, ms: number): void;
}

/** Forwards an agent's steps to the feed. On a run's path it only queues the step; sending is later, if at all. */
export function createPublisher(deps: PublisherDeps): (run: RunState, step: LoggedStep) => void {
  const { agent, feed, later } = deps;
  const queued: PendingStep[] = [];
  let hasListeners = false;
  let isScheduled = false;

  function schedule(): void {
    if (isScheduled || queued.length === 0) return;
    isScheduled = true;
    later(flush, hasListeners ? LIVE_BATCH_MS : IDLE_BATCH_MS);
  }

  async function flush(): Promise<void> {
    const batch = queued.splice(0);
    try {
      hasListeners ||= await feed().hasListeners(agent);
      if (hasListeners) hasListeners = await feed().publish(agent, framesOf(batch, deps));
    } catch (error) {
      hasListeners = false;
      console.warn({ event: "feed.dropped", agent, error: messageOf(error) });
    }
    isScheduled = false;
    schedule();
  }

  return (run, step) => {
    if (step.kind === "text.delta" || step.kind === "thinking.delta" || queued.length >= BATCH_STEPS) return;
    queued.push({ run, step });
    schedule();
  };
}

function framesOf(batch: PendingStep[], { agent, runs }: PublisherDeps): string[] {
  return [...Map.groupBy(batch, ({ run }) => run)].flatMap(([run, pending]) => {
    const steps = pending.map(({ step }) => step);
    return runs
      .events(steps, run)
      .flatMap((event) =>
        event.event === "text.delta" || event.event === "thinking.delta"
          ? []
          : frameOf({ agent, run_id: run.record.id, ...runs.labels(run.request), ...event }),
      );
  });
}
