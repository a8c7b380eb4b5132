/** Noise is what a stranger can cause: it has slots of its own, and so never pushes a genuine delivery out. */
const LANES = {
  genuine: { first: 0, size: 200 },
  noise: { first: 200, size: 50 },
};
type Lane = keyof typeof LANES;

/** Rows written are billed, so noise fills its lane at most once in this time. */
const NOISE_WINDOW_MS = 60_000;

interface Place {
  slot: number;
  seq: number;
}

/** Chooses where the next delivery is written: over the oldest of its lane. */
export class Slots {
  readonly #latest = { genuine: -1, noise: -1 };
  #seq = 0;
  #noise = { since: -Infinity, count: 0 };

  constructor(taken: Place[]) {
    for (const { slot, seq } of taken.toSorted((a, b) => a.seq - b.seq)) {
      const lane = slot < LANES.noise.first ? "genuine" : "noise";
      this.#latest[lane] = slot - LANES[lane].first;
      this.#seq = seq;
    }
  }

  /** Undefined for noise past its rate. */
  take(lane: Lane, now: number): Place | undefined {
    const { first, size } = LANES[lane];
    if (lane === "noise") {
      if (now - this.#noise.since >= NOISE_WINDOW_MS) this.#noise = { since: now, count: 0 };
      if (++this.#noise.count > size) return undefined;
    }
    this.#latest[lane] = (this.#latest[lane] + 1) % size;
    return { slot: first + this.#latest[lane], seq: ++this.#seq };
  }
}
