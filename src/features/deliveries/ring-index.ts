/** Anyone can cause noise, so it has a ring of its own and never evicts a verified delivery. */
const RINGS = {
  verified: { first: 0, size: 200 },
  noise: { first: 200, size: 50 },
};
type Ring = keyof typeof RINGS;

/** Rows written are billed, so noise fills its ring at most once in this time. */
const NOISE_WINDOW_MS = 60_000;

interface RingEntry {
  position: number;
  seq: number;
}

/** Chooses the row for the next delivery, which overwrites the oldest in its ring. */
export class RingIndex {
  readonly #latest = { verified: -1, noise: -1 };
  #seq = 0;
  #noise = { since: -Infinity, count: 0 };

  constructor(used: RingEntry[]) {
    for (const { position, seq } of used.toSorted((a, b) => a.seq - b.seq)) {
      const ring = position < RINGS.noise.first ? "verified" : "noise";
      this.#latest[ring] = position - RINGS[ring].first;
      this.#seq = seq;
    }
  }

  /** Returns undefined for noise that exceeds its rate limit. */
  take(ring: Ring, now: number): RingEntry | undefined {
    const { first, size } = RINGS[ring];
    if (ring === "noise") {
      if (now - this.#noise.since >= NOISE_WINDOW_MS) this.#noise = { since: now, count: 0 };
      if (++this.#noise.count > size) return undefined;
    }
    this.#latest[ring] = (this.#latest[ring] + 1) % size;
    return { position: first + this.#latest[ring], seq: ++this.#seq };
  }
}
