import { HOUR_MS } from "../../contract/limits.ts";

/** Each costs the Cron Trigger a subrequest. With more agents than this, each is woken every few minutes. */
const AGENTS_A_SWEEP = 200;
const TIDY_EVERY_MS = HOUR_MS;

interface Place {
  after: string;
  tidiedAt: number;
}

/** Whose turn it is to be woken, and whether the accounts are due to be tidied. */
export function nextSweep(kv: SyncKvStorage, names: string[], now: number): { agents: string[]; tidy: boolean } {
  const { after = "", tidiedAt = 0 } = kv.get<Place>("sweep") ?? {};
  const agents = [...names.filter((name) => name > after), ...names.filter((name) => name <= after)].slice(
    0,
    AGENTS_A_SWEEP,
  );
  const tidy = now - tidiedAt >= TIDY_EVERY_MS;
  kv.put<Place>("sweep", { after: agents.at(-1) ?? "", tidiedAt: tidy ? now : tidiedAt });
  return { agents, tidy };
}

export const lastTidiedAt = (kv: SyncKvStorage): number => kv.get<Place>("sweep")?.tidiedAt ?? 0;
