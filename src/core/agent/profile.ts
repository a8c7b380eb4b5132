import type { Database } from "../../storage/database.ts";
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
    const isNew = Profile.nameIn(storage.kv) === undefined;
    this.#stored = new StoredValue<Stored>(
      storage,
      KEY,
      (stored) => stored ?? { name, incarnation: randomId(), revision: 0, paused: false },
    );
    if (isNew) this.update({});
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
