import pMap from "p-map";
import type { AlertTest } from "../../contract/alerts.ts";
import type { AnswerDestination } from "../../contract/destinations.ts";
import { type AgentHost, agentMethods, fleetOf, openStorage, type Platform, PlatformObject } from "../../core/index.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import { lazily } from "../../storage/database.ts";
import { randomId } from "../../storage/ids.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Message } from "./message.ts";
import type { Notice } from "./notices.ts";
import { destinationLabel, keyOf, type Outcome, type OutgoingMessage, post, type Target } from "./send.ts";

const COUNT_RETRY_MS = 2000;
/** A message younger than this is sent without checking that its destination is still configured. */
const FRESH_MS = 1000;
/** The platform opens six connections at once, and a request that waits for one would use up its timeout. */
const TEST_CONCURRENCY = 5;
const REMOVED: Outcome = { kind: "refused", answer: "The destination was removed before the message was sent." };

interface FailingDestination {
  /** Its host, or the secret that holds its URL. */
  destination: string;
  answer: string;
  /** Failed attempts since it last accepted a message. */
  failures: number;
  /** The last message will not be retried. */
  refused: boolean;
}

const failingKey = (destination: AnswerDestination) => `failing/${keyOf(destination)}`;

/** The one object that sends alerts and answers. It stores the pending messages and the count of each problem. */
export class Notifier extends PlatformObject {
  readonly #alarm = new Alarm(this.ctx.storage);
  /** Opened on first use, since a sealed object must still serve a restore. */
  readonly #storage = lazily(() => openStorage(this, { owner: null, onDue: coalesce(() => this.#setOutboxAlarm()) }));
  readonly #dispatcher = lazily(() => {
    const { db, ledger, raise } = this.#storage();
    return new Dispatcher({
      db,
      now: Date.now,
      enqueue: (job) => this.platform.queue.send(job),
      post: async (outgoing) => ((await this.#isDestinationRemoved(outgoing)) ? REMOVED : this.#post(outgoing)),
      publish: ledger.add,
      raise,
    });
  });

  async alarm(): Promise<void> {
    this.#alarm.unset();
    this.#storage().outbox.drainDue();
    this.#runDueWork();
    if (this.#dispatcher().incidents.dueAt > Date.now()) return;
    this.#dispatcher().notifyRepeats(await this.#settings());
    this.#runDueWork();
  }

  /** From the Cron Trigger, in case the alarm has been lost. */
  sweep(): void {
    this.#dispatcher().prune();
    this.#alarm.unset();
    this.#runDueWork();
  }

  /** From the other objects' outboxes. */
  async receive(notices: Notice[]): Promise<void> {
    this.#dispatcher().receive(notices, await this.#settings());
    this.#runDueWork();
    // The sender has already delayed these notices to batch them, so do not delay them again.
    void this.#storage().ledger.flush();
  }

  /** From the Queue. Returns at once, however long the receiver takes. */
  deliver(lane: string): void {
    this.ctx.waitUntil(
      this.#dispatcher()
        .deliveries.attempt(lane)
        .finally(() => this.#runDueWork()),
    );
  }

  /** Posts a message to each target once, without retries. The result counts towards the destination's health. */
  async test(targets: Target[], message: Message): Promise<AlertTest> {
    const testTarget = async ({ destination, shown }: Target) => {
      const { kind, answer } = await this.#post({ id: `msg_${randomId()}`, destination, message, partsSent: 0 });
      return { ...shown, ok: kind === "accepted", answer };
    };
    return { items: await pMap(targets, testTarget, { concurrency: TEST_CONCURRENCY }) };
  }

  /** The destinations that did not accept their last message, whether it was an alert, an answer or a test. */
  failing(destinations: AnswerDestination[]): FailingDestination[] {
    const { kv } = this.ctx.storage;
    return [...new Set(destinations.map(failingKey))].flatMap((key) => kv.get<FailingDestination>(key) ?? []);
  }

  snooze(id: string, until: number): void {
    this.#dispatcher().incidents.snooze(id, until);
    this.#runDueWork();
  }

  get store() {
    const settle = () => {
      const droppedMessages = this.#dispatcher().deliveries.failAll(
        "A restore dropped it, since it may have been sent already.",
      );
      this.#dispatcher().incidents.takeDue();
      this.#storage().outbox.dropAfterRestore();
      this.#runDueWork();
      return { droppedMessages };
    };
    const report = () =>
      this.#storage()
        .ledger.flush()
        .then(() => ({}));
    return objectStore({ ctx: this.ctx, migrations: this.migrations, settle, report });
  }

  /** Whether the destination was removed after the message was created. False if that cannot be determined. */
  async #isDestinationRemoved({ destination, message: { type, timestamp, data } }: OutgoingMessage): Promise<boolean> {
    if (Date.now() - Date.parse(timestamp) < FRESH_MS) return false;
    const configured = async (): Promise<AnswerDestination[]> =>
      type === "run.succeeded" && data.agent !== null
        ? alertMethods(this.platform, data.agent).allDestinations()
        : [...this.#dispatcher().subscriptionsOf(data.agent), ...(await this.#settings()).alerts];
    const destinations = await configured().catch(() => [destination]);
    return !destinations.some(({ url }) => url === destination.url);
  }

  async #post(outgoing: OutgoingMessage): Promise<Outcome> {
    const outcome = await post(outgoing, { fetch: this.platform.fetch, secrets: this.platform.secrets, now: Date.now });
    this.#recordHealth(outgoing.destination, outcome);
    return outcome;
  }

  #recordHealth(destination: AnswerDestination, { kind, answer }: Outcome): void {
    const { kv } = this.ctx.storage;
    const key = failingKey(destination);
    const failures = (kv.get<FailingDestination>(key)?.failures ?? 0) + 1;
    if (kind === "accepted") kv.delete(key);
    else kv.put(key, { destination: destinationLabel(destination), answer, failures, refused: kind === "refused" });
  }

  async #settings() {
    return (await fleetOf(this.platform).currentSettings()).settings;
  }

  #runDueWork(): void {
    const { deliveries, incidents } = this.#dispatcher();
    // Repeats that are due need the settings. If those cannot be read, the alarm must not spin.
    this.#alarm.setNoLaterThan(Math.min(deliveries.queueDue(), Math.max(incidents.dueAt, Date.now() + COUNT_RETRY_MS)));
    this.#setOutboxAlarm();
  }

  #setOutboxAlarm(): void {
    this.#alarm.setNoLaterThan(this.#storage().outbox.dueAt);
  }
}

export const notifierOf = (platform: Platform) => platform.object<Notifier>("Notifier", "notifier");

/** Where an agent's own alerts and answers go. */
export function destinationsOf({ files: { spec }, runs }: Pick<AgentHost, "files" | "runs">): AnswerDestination[] {
  const sources = Object.values(runs.triggers()).flatMap((trigger) => Object.values(trigger?.destinations(spec) ?? {}));
  return [...spec.alerts, ...sources.flatMap((source) => source?.deliver ?? [])];
}

export const alertMethods = agentMethods("alerts", {
  destinations: ({ files }) => files.spec.alerts,
  allDestinations: destinationsOf,
});
