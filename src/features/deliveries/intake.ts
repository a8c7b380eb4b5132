import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import type { AgentHost, RunRequest } from "../../core/index.ts";

/** Senders stop retrying within days, but GitHub signs no timestamp, so only the key prevents a replay attack. */
const KEY_RETENTION_MS = 365 * DAY_MS;

/** The run that an earlier delivery with this key started. */
export const findDeliveryRun = ({ runs }: Pick<AgentHost, "runs">, key: string): string | undefined =>
  runs.findByKey({ key, fingerprint: null, keepIfSkipped: true });

/** A redelivery is identified by its key alone, since a sender may change the body when it retries. */
export const startDeliveryRun = ({ runs }: Pick<AgentHost, "runs">, request: RunRequest, key?: string): string =>
  runs.start(request, { key, fingerprint: null, keyKeptMs: KEY_RETENTION_MS, keepIfSkipped: true });

export function checkMaxQueued({ agent, runs }: Pick<AgentHost, "agent" | "runs">, maxQueued: number): void {
  if (runs.unfinished.size < maxQueued) return;
  throw new HoldfastError(
    "too_many_queued",
    `${agent} has ${runs.unfinished.size} unfinished runs, and max_queued is ${maxQueued}. Send it again later.`,
  );
}

/** Half of the agent's queue by default, so that a flood leaves the rest to its owner and its schedules. */
export const MaxQueued = z
  .int()
  .min(1)
  .max(LIMITS.queuedRuns)
  .default(LIMITS.queuedRuns / 2);
