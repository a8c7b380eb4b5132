import type { Head } from "./steps.ts";

export interface Conditions {
  now: number;
  maxConcurrent: number;
  paused: boolean;
  /** Whether a driver is working on the run. */
  isActive(id: string): boolean;
}

/**
 * The unfinished runs, given oldest first, that may be taken up now: those that have begun before those that have
 * not, and of each session only its oldest.
 */
export function startable<Run extends Pick<Head, "id" | "session" | "status" | "locks" | "wakeAt">>(
  runs: Iterable<Run>,
  { now, maxConcurrent, paused, isActive }: Conditions,
): Run[] {
  const sessions = new Set<string>();
  const begun: Run[] = [];
  const queued: Run[] = [];
  let free = maxConcurrent;

  for (const run of runs) {
    if (run.session !== null && sessions.has(run.session)) continue;
    if (run.session !== null) sessions.add(run.session);
    if (isActive(run.id)) free -= run.locks ? 1 : 0;
    else if (isReady(run, now, paused)) (run.status === "queued" ? queued : begun).push(run);
  }
  return [...begun, ...queued].filter((run) => !run.locks || free-- > 0);
}

function isReady({ status, wakeAt }: Pick<Head, "status" | "wakeAt">, now: number, paused: boolean): boolean {
  // A run that a crash left `running` is taken up even when paused, to settle its open call.
  if (status === "running") return (wakeAt ?? now) <= now;
  return !paused && (status === "queued" || (wakeAt !== null && wakeAt <= now));
}
