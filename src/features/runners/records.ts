import type { OfferedTool } from "../../contract/runners.ts";
import type { Holder } from "./claims.ts";

export interface ListedTool extends OfferedTool {
  /** A hash of the other fields. */
  revision: string;
}

/** The token and tools of a runner's latest connection. It outlives the connection. */
export interface Claim {
  holder: Holder;
  tools: ListedTool[];
  heartbeatS: number;
}

interface Presence {
  /** The tag of its socket; null once it is known to be disconnected. */
  connection: string | null;
  since: number;
}

interface Stored {
  claim: Claim;
  presence: Presence;
  /** Only the latest ticket works, so unused ones cannot pile up. */
  ticket: { hash: string; expiresAt: number; claim: Claim };
}

/** `waiting`: the ids of runs to wake. `users`: the agents that have used its tools. `names`: the registry's runners. */
type SetName = "waiting" | "users" | "names";

/** The storage of a `Runner` object. */
export const openRecords = (kv: SyncKvStorage) => ({
  get: <Key extends keyof Stored>(key: Key) => kv.get<Stored[Key]>(key),
  put: <Key extends keyof Stored>(key: Key, value: Stored[Key]) => kv.put(key, value),
  delete: (key: keyof Stored) => kv.delete(key),
  /** Sorted. */
  members: (set: SetName) => Array.from(kv.list({ prefix: `${set}/` }), ([key]) => key.slice(set.length + 1)),
  add(set: SetName, member: string): void {
    if (!kv.get(`${set}/${member}`)) kv.put(`${set}/${member}`, true);
  },
  remove: (set: SetName, member: string) => kv.delete(`${set}/${member}`),
  clear(): void {
    for (const [key] of [...kv.list()]) kv.delete(key);
  },
});
export type Records = ReturnType<typeof openRecords>;
