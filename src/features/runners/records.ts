import type { OfferedTool } from "../../contract/runners.ts";
import type { Holder } from "./claims.ts";

export interface ListedTool extends OfferedTool {
  /** Of all the rest. */
  revision: string;
}

/** What a runner's latest connection brought. It outlives the connection. */
export interface Claim {
  holder: Holder;
  tools: ListedTool[];
  heartbeatS: number;
}

interface Presence {
  /** The tag of its socket; null once it has been found to be away. */
  connection: string | null;
  since: number;
}

interface Stored {
  claim: Claim;
  presence: Presence;
  /** Only the latest ticket works, so unused ones cannot pile up. */
  ticket: { hash: string; expiresAt: number; claim: Claim };
}

/** `waiting`: the ids of runs to wake. `users`: the agents that have had its tools. `names`: the register's runners. */
type SetName = "waiting" | "users" | "names";

/** The storage of a `Runner` object. */
export class Records {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  get<Key extends keyof Stored>(key: Key): Stored[Key] | undefined {
    return this.#kv.get(key);
  }

  put<Key extends keyof Stored>(key: Key, value: Stored[Key]): void {
    this.#kv.put(key, value);
  }

  delete(key: keyof Stored): void {
    this.#kv.delete(key);
  }

  /** In order. */
  members(set: SetName): string[] {
    return Array.from(this.#kv.list({ prefix: `${set}/` }), ([key]) => key.slice(set.length + 1));
  }

  add(set: SetName, member: string): void {
    if (!this.#kv.get(`${set}/${member}`)) this.#kv.put(`${set}/${member}`, true);
  }

  remove(set: SetName, member: string): void {
    this.#kv.delete(`${set}/${member}`);
  }

  clear(): void {
    for (const [key] of [...this.#kv.list()]) this.#kv.delete(key);
  }
}
