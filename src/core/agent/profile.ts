import { randomId } from "../../storage/ids.ts";

interface Stored {
  name: string;
  /** New after each deletion, so that erasing the old agent's blobs cannot touch those of a new one of that name. */
  incarnation: string;
  /** Of what `Fleet` has been told. It outlives a deletion. */
  revision: number;
  paused: boolean;
  /** Since when a pause, of the agent or of the fleet, has stopped the timeouts of its runs. */
  clockStoppedAt?: number;
}

const KEY = "profile";

/** What an agent's object knows about itself beside its files and runs. */
export class Profile {
  readonly #kv: SyncKvStorage;
  #stored: Stored;

  private constructor(kv: SyncKvStorage, stored: Stored) {
    this.#kv = kv;
    this.#stored = stored;
  }

  /** Undefined for an object that has never been used, which then stores nothing. */
  static load(kv: SyncKvStorage): Profile | undefined {
    const stored = kv.get<Stored>(KEY);
    return stored && new Profile(kv, stored);
  }

  static create(kv: SyncKvStorage, name: string): Profile {
    const profile = new Profile(kv, { name, incarnation: randomId(), revision: 0, paused: false });
    profile.update({});
    return profile;
  }

  get current(): Readonly<Stored> {
    return this.#stored;
  }

  update(changes: Partial<Stored>): void {
    this.#stored = { ...this.#stored, ...changes };
    this.#kv.put(KEY, this.#stored);
  }
}
