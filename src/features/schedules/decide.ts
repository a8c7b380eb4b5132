import { HOUR_MS } from "../../contract/limits.ts";
import { isoTime } from "../../storage/paging.ts";
import type { PendingSlot, ScheduleState } from "./schema.ts";
import { nextSlot } from "./timing.ts";

/** A slot is not late until the next one is due, within these bounds. An alarm alone can be a minute late. */
export const GRACE_MS = { min: 5000, max: 120_000 };
/** A run that blocks slots for this long counts as stuck. */
const STUCK_AFTER_MS = HOUR_MS;
const MAX_PENDING_SLOTS = 10;

export interface Decision {
  /** `skipped`, or how the slot will be recorded when its run starts. */
  outcome: PendingSlot["outcome"] | "skipped";
  reason: string | null;
  /** The problem to report in a `schedule.missed` alert, if any. */
  missed?: string;
  nextAt: number | null;
}

type SlotState = Pick<ScheduleState, "timing" | "overlap" | "pending" | "running">;

/** Decides what happens to the due slot `at`, and to any others that have passed by `now`. Pure. */
export function decide(state: SlotState, at: number, { now, paused }: { now: number; paused: boolean }): Decision {
  const { timing, overlap, pending, running } = state;
  const following = nextSlot(timing, at) ?? Infinity;
  const nextAt = nextSlot(timing, now);
  const late = now - at > Math.min(Math.max(following - at, GRACE_MS.min), GRACE_MS.max);
  const [blocker] = running;
  const stuck = blocker && !paused && now - blocker.since >= STUCK_AFTER_MS;

  const gap = `Nothing ran from ${isoTime(at)} until ${isoTime(now)}.`;
  const missed = late
    ? `${gap} The deployment was down, or the agent's alarm was lost.`
    : stuck
      ? `Run ${blocker.id} has not ended, and has held up the slots since ${isoTime(blocker.since)}. See what it waits for, or cancel it.`
      : undefined;

  // A catch-up waits for a run that the outage interrupted. A pause must not pile up work for when it ends.
  const capacity = overlap === "queue" && !paused ? MAX_PENDING_SLOTS : late || !blocker ? 1 : 0;
  if (pending.length >= capacity) {
    const reason = pending.length > 0 ? "Earlier slots were still waiting." : `Run ${blocker?.id} had not ended.`;
    return { outcome: "skipped", reason, missed, nextAt };
  }
  const catchesUp = late || following <= now;
  return { outcome: catchesUp ? "caught_up" : "started", reason: catchesUp ? gap : null, missed, nextAt };
}
