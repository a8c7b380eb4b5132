/** Work that is due sooner than this is left to a timer, and the alarm is only a fallback in case of a crash. */
const BACKSTOP_MS = 2000;

/** Returns a function that has `work` done once the current transaction is over, however often it is called until then. */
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
  readonly #onTimer: (() => void) | undefined;
  #setFor = Infinity;
  #timer: { time: number; id: ReturnType<typeof setTimeout> } | undefined;

  /** An object that is often due gives `onTimer`, because Cloudflare bills a write and a request for every alarm. */
  constructor(storage: Pick<DurableObjectStorage, "setAlarm">, onTimer?: () => void) {
    this.#storage = storage;
    this.#onTimer = onTimer;
  }

  setNoLaterThan(time: number): void {
    if (time >= Math.min(this.#setFor, this.#timer?.time ?? Infinity)) return;
    const now = Date.now();
    const onTimer = time < now + BACKSTOP_MS ? this.#onTimer : undefined;
    if (onTimer) {
      this.#stopTimer();
      const fire = () => {
        this.#timer = undefined;
        onTimer();
      };
      this.#timer = { time, id: setTimeout(fire, time - now) };
    }

    const alarmAt = onTimer ? now + BACKSTOP_MS : time;
    if (alarmAt >= this.#setFor) return;
    this.#setFor = alarmAt;
    void this.#storage.setAlarm(alarmAt);
  }

  /** Call it when the alarm has fired, or may have been lost. */
  unset(): void {
    this.#setFor = Infinity;
    this.#stopTimer();
  }

  #stopTimer(): void {
    if (this.#timer) clearTimeout(this.#timer.id);
    this.#timer = undefined;
  }
}
