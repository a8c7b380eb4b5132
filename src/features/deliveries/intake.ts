import { HoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { acceptRun } from "../../core/runs/accept.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { RunRequest } from "../../core/runs/steps/steps.ts";
import { sha256 } from "../../storage/ids.ts";
import { DeliveryLog } from "./log.ts";

/** Senders give up within days, but GitHub signs no time, so only this keeps a captured delivery from running again. */
const KEY_KEPT_MS = 365 * DAY_MS;

export type Intake = ReturnType<typeof createIntake>;

/** What webhooks and email share: one log, and one run for each key. */
export function createIntake(runtime: Runtime) {
  const { db, blobs, now, agent, discards } = runtime;

  return {
    runtime,
    log: new DeliveryLog({ db, blobs, now, discard: discards.add }),

    /** The run that an earlier delivery with this key started. */
    runOf: (key: string): string | undefined => runtime.log.keys.find(sha256(key))?.runId,

    checkRoom(maxQueued: number): void {
      if (runtime.log.unfinished.size < maxQueued) return;
      throw new HoldfastError(
        "too_many_queued",
        `${agent} has ${runtime.log.unfinished.size} unfinished runs, and max_queued is ${maxQueued}. Send it again later.`,
      );
    },

    /** The key alone says what a redelivery is, since a sender may word its second try differently. */
    start: (request: RunRequest, key: string | undefined): string =>
      acceptRun(runtime, request, { key, fingerprint: "", keyKeptMs: KEY_KEPT_MS, keepIfSkipped: true }),
  };
}
