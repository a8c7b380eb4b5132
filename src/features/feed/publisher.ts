import { messageOf } from "../../contract/errors.ts";
import type { AgentHost, LoggedStep, RunState } from "../../core/index.ts";
import type { Feed } from "./feed-object.ts";
import { frameOf } from "./frames.ts";

/** Short enough to feel live, long enough to gather a quick run into one message to `Feed`. */
const HEARD_BATCH_MS = 50;
/** While nobody listens, a busy agent asks this often whether someone has come. An idle one never asks. */
const UNHEARD_BATCH_MS = 1000;
/** Steps beyond this in one batch are dropped, which keeps a batch far below the size limit of a call. */
const BATCH_STEPS = 500;

type PendingStep = { run: RunState; step: LoggedStep };

interface Options {
  agent: string;
  runs: Pick<AgentHost["runs"], "events" | "labels">;
  feed(): Pick<Feed, "hasListeners" | "publish">;
  later(work: () => Promise<void>, ms: number): void;
}

/** Passes an agent's steps on to the feed. On a run's path it only notes the step; the rest happens later, if at all. */
export function createPublisher(deps: Options): (run: RunState, step: LoggedStep) => void {
  const { agent, feed, later } = deps;
  const noted: PendingStep[] = [];
  let isHeard = false;
  let isDue = false;

  function schedule(): void {
    if (isDue || noted.length === 0) return;
    isDue = true;
    later(flush, isHeard ? HEARD_BATCH_MS : UNHEARD_BATCH_MS);
  }

  async function flush(): Promise<void> {
    const batch = noted.splice(0);
    try {
      isHeard ||= await feed().hasListeners(agent);
      if (isHeard) isHeard = await feed().publish(agent, framesOf(batch, deps));
    } catch (error) {
      isHeard = false;
      console.warn({ event: "feed.dropped", agent, error: messageOf(error) });
    }
    isDue = false;
    schedule();
  }

  return (run, step) => {
    if (step.kind === "text.delta" || step.kind === "thinking.delta" || noted.length >= BATCH_STEPS) return;
    noted.push({ run, step });
    schedule();
  };
}

function framesOf(batch: PendingStep[], { agent, runs }: Options): string[] {
  return [...Map.groupBy(batch, ({ run }) => run)].flatMap(([run, pending]) => {
    const steps = pending.map(({ step }) => step);
    return runs
      .events(steps, run)
      .flatMap((event) =>
        event.event === "text.delta" || event.event === "thinking.delta"
          ? []
          : frameOf({ agent, run_id: run.head.id, ...runs.labels(run.request), ...event }),
      );
  });
}
