import type { Tally } from "../../storage/backup/tally.ts";
import { endRun } from "../runs/finish.ts";
import { type AgentParts, register } from "./lifecycle.ts";

// The deployment that was backed up kept running, and may have done any work that is pending in the backup. So a
// restore cancels all of it.

export const RESTORED = {
  code: "cancelled",
  message:
    "The run was cancelled by a restore: the deployment that the backup came from may have done it. Start it again if it is still wanted.",
  details: { cause: "restore" },
} as const;

/** Schedule slots and timers that are due by now are started and cancelled too, so that each is listed as a run. */
export function settleAgent(agent: AgentParts): Partial<Tally> {
  const { runtime, profile, outbox } = agent;
  const { log, files, hooks, now } = runtime;
  const droppedMessages = outbox.dropAfterRestore();
  let cancelledRuns = 0;
  for (;;) {
    if (files.exists) for (const hook of hooks) hook.runDueWork?.();
    if (log.unfinished.size === 0) break;
    for (const head of [...log.unfinished.values()]) {
      endRun(runtime, log.open(head), { status: "cancelled", error: RESTORED });
      cancelledRuns++;
    }
  }
  // `Fleet` was copied later, and may have a later revision of the caps than this agent's files.
  profile.update({ revision: Math.max(profile.current.revision, now()) });
  if (files.exists) register(agent, files.spec);
  outbox.dropAfterRestore();
  runtime.scheduleWork();
  return { cancelledRuns, droppedMessages };
}

export const isTimed = ({ runtime: { files, hooks } }: AgentParts): boolean =>
  files.exists && hooks.some((one) => !one.beforeFirstCommit && Number.isFinite(one.dueAt?.()));
