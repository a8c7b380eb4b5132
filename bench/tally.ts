export const STORES = ["Agent", "Fleet", "Other objects", "D1", "R2"] as const;
export type Store = (typeof STORES)[number];

interface Written {
  /** As the store reports them for billing, so index entries and deletions count. For R2, objects. */
  rows: number;
  /** Of the values handed to statements that wrote. */
  bytes: number;
}

/** What `workers/metered.ts` has counted since it was last asked. */
export interface Tally {
  written: Record<Store, Written>;
  alarms: number;
  /** Calls to Durable Objects, each of which is a network hop in production. */
  calls: number;
}
