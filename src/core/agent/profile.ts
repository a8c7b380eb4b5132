import type { Clock, Database } from "../../storage/database.ts";
import { randomId } from "../../storage/ids.ts";
import { StoredValue } from "../../storage/transactional.ts";

interface Stored {
  name: string;
  /** New after each deletion, so that erasing the old agent's blobs cannot touch those of a new one of that name. */
  incarnation: string;
  /** The revision of the registration that was last sent to `Fleet`. It survives a deletion. */
  revision: number;
  paused: boolean;
  /** When a pause of the agent or the fleet stopped the timeouts of its runs. */
  clockStoppedAt?: number;
}

const KEY = "profile";

/** An agent's stored state, other than its files and runs. */
export class Profile {
  readonly #stored: StoredValue<Stored>;

  constructor(storage: { db: Database; kv: SyncKvStorage }, name: string) {
    const initial = () => ({ name, incarnation: randomId(), revision: 0, paused: false });
    this.#stored = new StoredValue<Stored>(storage, KEY, (stored) => stored ?? initial());
    if (Profile.nameIn(storage.kv) === undefined) this.update({});
  }

  /** Undefined for an object that has never been used, which then stores nothing. */
  static nameIn(kv: SyncKvStorage): string | undefined {
    return kv.get<Stored>(KEY)?.name;
  }

  get current(): Readonly<Stored> {
    return this.#stored.get();
  }

  update(changes: Partial<Stored>): void {
    this.#stored.set({ ...this.current, ...changes });
  }
}

/**
 * The clock for the timeouts of runs and approvals. It stops during a pause. When it starts again it jumps to the real
 * time, so every deadline must then move by as much: see runs/scheduling/pause.ts.
 */
export const createRunClock = (now: Clock, profile: Profile) => ({
  get isStopped(): boolean {
    return profile.current.clockStoppedAt !== undefined;
  },
  now: (): number => profile.current.clockStoppedAt ?? now(),
  stop: () => profile.update({ clockStoppedAt: profile.current.clockStoppedAt ?? now() }),
  start: () => profile.update({ clockStoppedAt: undefined }),
});

export type RunClock = ReturnType<typeof createRunClock>;
