import { HoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { type AgentHost, perHost, type RunRequest } from "../../core/index.ts";
import { DeliveryLog } from "./log.ts";

/** Senders give up within days, but GitHub signs no time, so only this keeps a captured delivery from running again. */
const KEY_KEPT_MS = 365 * DAY_MS;

export type Intake = ReturnType<typeof createIntake>;

/** What webhooks and email share: one log, and one run for each key. */
function createIntake(host: AgentHost) {
  const { db, blobs, now, agent, discards } = host;

  return {
    host,
    log: new DeliveryLog({ db, blobs, now, discard: discards.add }),

    /** The run that an earlier delivery with this key started. */
    runOf: (key: string): string | undefined => host.runs.findByKey({ key, fingerprint: null, keepIfSkipped: true }),

    checkRoom(maxQueued: number): void {
      if (host.runs.unfinished.size < maxQueued) return;
      throw new HoldfastError(
        "too_many_queued",
        `${agent} has ${host.runs.unfinished.size} unfinished runs, and max_queued is ${maxQueued}. Send it again later.`,
      );
    },

    /** The key alone says what a redelivery is, since a sender may word its second try differently. */
    start: (request: RunRequest, key: string | undefined): string =>
      host.runs.start(request, { key, fingerprint: null, keyKeptMs: KEY_KEPT_MS, keepIfSkipped: true }),
  };
}

export const intakeOf = perHost(createIntake);
