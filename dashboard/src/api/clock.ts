import { createStore } from "./store.ts";

let frozenAt: number | null = null;

export const now = () => frozenAt ?? Date.now();

const ticks = createStore(now());
setInterval(() => ticks.set(now()), 1000);

/** Returns the current time, and re-renders the component every second. */
export function useNow(): number {
  ticks.useValue();
  return now();
}

/** Freezes the clock, so that the preview stays at its recording time. Null unfreezes it. */
export function freezeClock(at: number | null): void {
  frozenAt = at;
}
