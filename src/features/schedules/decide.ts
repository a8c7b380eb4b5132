import { HOUR_MS } from "../../contract/limits.ts";
import { isoTime } from "../../storage/paging.ts";
import type { Owed, ScheduleState } from "./schema.ts";
import { nextSlot } from "./timing.ts";

/** A slot may be as late as the one after it is due, within these bounds. An alarm can be a minute late by itself. */
export const GRACE_MS = { least: 5000, most: 120_000 };
/** A run that is still in the way after this long is no longer just a slow one. */
const STUCK_AFTER_MS = HOUR_MS;
const MAX_OWED = 10;

export interface Decision {
  /** `skipped`, or how the slot will be recorded when its run starts. */
  outcome: Owed["outcome"] | "skipped";
  reason: string | null;
  /** Set if someone must be told that the work is not being done. */
  missed?: string;
  nextAt: number | null;
}

type Standing = Pick<ScheduleState, "timing" | "overlap" | "owed" | "running">;

/** What becomes of the slot `at`, which is due, and of any others that have passed by `now`. Pure. */
export function decide(state: Standing, at: number, { now, held }: { now: number; held: boolean }): Decision {
  const { timing, overlap, owed, running } = state;
  const following = nextSlot(timing, at) ?? Infinity;
  const nextAt = nextSlot(timing, now);
  const late = now - at > Math.min(Math.max(following - at, GRACE_MS.least), GRACE_MS.most);
  const [blocker] = running;
  const stuck = blocker && !held && now - blocker.since >= STUCK_AFTER_MS;

  const gap = `Nothing ran from ${isoTime(at)} until ${isoTime(now)}.`;
  const missed = late
    ? `${gap} The deployment was down, or the agent's alarm was lost.`
    : stuck
      ? `Run ${blocker.id} has not ended, and has held up the slots since ${isoTime(blocker.since)}. See what it waits for, or cancel it.`
      : undefined;

  // A catch-up waits for a run that the outage interrupted. A pause must not pile up work for when it ends.
  const room = overlap === "queue" && !held ? MAX_OWED : late || !blocker ? 1 : 0;
  if (owed.length >= room) {
    const reason = owed.length > 0 ? "Earlier slots were still waiting." : `Run ${blocker?.id} had not ended.`;
    return { outcome: "skipped", reason, missed, nextAt };
  }
  const catchesUp = late || following <= now;
  return { outcome: catchesUp ? "caught_up" : "started", reason: catchesUp ? gap : null, missed, nextAt };
}
