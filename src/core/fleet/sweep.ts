import { HOUR_MS } from "../../contract/limits.ts";

/** Each costs the Cron Trigger a subrequest. With more agents than this, each is woken every few minutes. */
const AGENTS_PER_SWEEP = 200;
const CLEAN_UP_EVERY_MS = HOUR_MS;

interface SweepState {
  after: string;
  tidiedAt: number;
}

/** Whose turn it is to be woken, and whether the accounts are due to be cleaned up. */
export function nextSweep(kv: SyncKvStorage, names: string[], now: number): { agents: string[]; cleanUp: boolean } {
  const { after = "", tidiedAt = 0 } = kv.get<SweepState>("sweep") ?? {};
  const agents = [...names.filter((name) => name > after), ...names.filter((name) => name <= after)].slice(
    0,
    AGENTS_PER_SWEEP,
  );
  const cleanUp = now - tidiedAt >= CLEAN_UP_EVERY_MS;
  kv.put<SweepState>("sweep", { after: agents.at(-1) ?? "", tidiedAt: cleanUp ? now : tidiedAt });
  return { agents, cleanUp };
}

export const lastCleanUpAt = (kv: SyncKvStorage): number => kv.get<SweepState>("sweep")?.tidiedAt ?? 0;
