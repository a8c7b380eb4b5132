import type { AnswerDestination } from "../../contract/destinations.ts";
import { fleetOf, openStorage, type Platform, PlatformObject } from "../../core/index.ts";
import { Alarm } from "../../storage/alarm.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import { lazily } from "../../storage/database.ts";
import { Dispatcher } from "./dispatcher.ts";
import { FailingDestinations } from "./failing.ts";
import type { Message } from "./message.ts";
import { alertMethods } from "./methods.ts";
import type { Notice } from "./notices.ts";
import { type Letter, type Outcome, post } from "./post.ts";
import type { Target } from "./targets.ts";
import { tryTargets } from "./test-alert.ts";

const COUNT_RETRY_MS = 2000;
/** A message that is younger than this is sent without a look at the configuration. */
const FRESH_MS = 1000;
const REMOVED: Outcome = { kind: "refused", answer: "The destination was removed while the message waited." };

/** The one object that tells people things: it has the messages still owed, and the count of each problem. */
export class Notifier extends PlatformObject {
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #failing = new FailingDestinations(this.ctx.storage.kv);
  /** Wired on first use, since a sealed object must still answer a restore. */
  readonly #parts = lazily(() => {
    const storage = openStorage(this, { owner: null, onDue: () => this.#setOutboxAlarm() });
    const dispatcher = new Dispatcher({
      db: storage.db,
      now: Date.now,
      enqueue: (job) => this.platform.queue.send(job),
      post: async (letter) => ((await this.#isUnwanted(letter)) ? REMOVED : this.#post(letter)),
      publish: storage.ledger.add,
      raise: storage.raise,
    });
    return { storage, dispatcher };
  });

  async alarm(): Promise<void> {
    this.#alarm.unset();
    this.#storage.outbox.drainDue();
    this.#tend();
    if (this.#dispatcher.incidents.dueAt > Date.now()) return;
    this.#dispatcher.tellCounts(await this.#settings());
    this.#tend();
  }

  /** From the Cron Trigger, in case the alarm has been lost. */
  sweep(): void {
    this.#dispatcher.tidy();
    this.#alarm.unset();
    this.#tend();
  }

  /** From the other objects' outboxes. */
  async receive(notices: Notice[]): Promise<void> {
    this.#dispatcher.receive(notices, await this.#settings());
    this.#tend();
    // The notices have waited for company once already.
    void this.#storage.ledger.flush();
  }

  /** From the Queue. Returns at once, however long the receiver takes. */
  deliver(lane: string): void {
    this.ctx.waitUntil(this.#dispatcher.deliveries.attempt(lane).finally(() => this.#tend()));
  }

  /** A test counts towards a destination's health as any message does. */
  test(targets: Target[], message: Message) {
    return tryTargets(targets, message, (letter) => this.#post(letter));
  }

  failing(destinations: AnswerDestination[]) {
    return this.#failing.among(destinations);
  }

  snooze(id: string, until: number): void {
    this.#dispatcher.incidents.snooze(id, until);
    this.#tend();
  }

  get store() {
    const settle = () => {
      const owed = this.#dispatcher.deliveries.giveUp("A restore dropped it, since it may have been sent already.");
      this.#dispatcher.incidents.takeDue();
      this.#storage.outbox.dropAfterRestore();
      this.#tend();
      return { droppedMessages: owed };
    };
    const report = () => this.#storage.ledger.flush().then(() => ({}));
    return objectStore({ ctx: this.ctx, migrations: this.migrations, settle, report });
  }

  get #storage() {
    return this.#parts().storage;
  }

  get #dispatcher() {
    return this.#parts().dispatcher;
  }

  /** Whether its destination has been removed since the message was made. If nobody can say, it has not. */
  async #isUnwanted({ destination, message: { type, timestamp, data } }: Letter): Promise<boolean> {
    if (Date.now() - Date.parse(timestamp) < FRESH_MS) return false;
    const configured = async (): Promise<AnswerDestination[]> =>
      type === "run.succeeded" && data.agent !== null
        ? alertMethods(this.platform, data.agent).allDestinations()
        : [...this.#dispatcher.subscriptionsOf(data.agent), ...(await this.#settings()).alerts];
    const destinations = await configured().catch(() => [destination]);
    return !destinations.some(({ url }) => url === destination.url);
  }

  async #post(letter: Letter): Promise<Outcome> {
    const outcome = await post(letter, { fetch: this.platform.fetch, secrets: this.platform.secrets, now: Date.now });
    this.#failing.record(letter.destination, outcome);
    return outcome;
  }

  async #settings() {
    return (await fleetOf(this.platform).currentSettings()).settings;
  }

  #tend(): void {
    const { deliveries, incidents } = this.#dispatcher;
    // A count that is due waits for the settings. If they cannot be had, the alarm must not spin.
    this.#alarm.setNoLaterThan(Math.min(deliveries.queueDue(), Math.max(incidents.dueAt, Date.now() + COUNT_RETRY_MS)));
    this.#setOutboxAlarm();
  }

  #setOutboxAlarm(): void {
    this.#alarm.setNoLaterThan(this.#storage.outbox.dueAt);
  }
}

export const notifierOf = (platform: Platform) => platform.object<Notifier>("Notifier", "notifier");
