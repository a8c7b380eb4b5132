/** Gives a function that has `work` done once the current transaction is over, however often it is called until then. */
export function coalesce(work: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      work();
    });
  };
}

/** An object's one alarm. Setting it is a write, so it is only ever brought forward; one that fires early is set again. */
export class Alarm {
  readonly #storage: Pick<DurableObjectStorage, "setAlarm">;
  #setFor = Infinity;

  constructor(storage: Pick<DurableObjectStorage, "setAlarm">) {
    this.#storage = storage;
  }

  setNoLaterThan(time: number): void {
    if (time >= this.#setFor) return;
    this.#setFor = time;
    void this.#storage.setAlarm(time);
  }

  /** Call it when the alarm has fired, or may have been lost. */
  unset(): void {
    this.#setFor = Infinity;
  }
}
