import { createStore } from "./store.ts";

let frozenAt: number | null = null;

export const now = () => frozenAt ?? Date.now();

const ticks = createStore(now());
setInterval(() => ticks.set(now()), 1000);

/** The time, which renders its component again each second. */
export function useNow(): number {
  ticks.useValue();
  return now();
}

/** The preview stays at the moment of its recording. Null lets the clock go on. */
export function freezeClock(at: number | null): void {
  frozenAt = at;
}
