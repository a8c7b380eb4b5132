import { eq, lt } from "drizzle-orm";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type { Settings } from "../../contract/settings.ts";
import { derivedId } from "../../storage/ids.ts";
import { Deliveries, type NewDelivery, type NotifierDeps, type Progress } from "./deliveries.ts";
import { Incidents } from "./incidents.ts";
import { alertMessage, answerMessage } from "./message.ts";
import { deliveryFailedAlert, type Notice } from "./notices.ts";
import { type Incident, occasions, subscriptions } from "./object-schema.ts";
import { destinationLabel, keyOf, targetsOf } from "./send.ts";
import { truncate } from "./text.ts";

/** Longer than a month, since a monthly cap raises the same alert until its month ends. */
const RETENTION_MS = 35 * DAY_MS;
/** Keeps an alert to one message in any chat app. */
const MESSAGE_CHARS = 2000;

const PENDING: Progress = { status: "pending", attempts: 0, answer: null, next_attempt_at: null };

type AlertSettings = Pick<Settings, "alerts" | "public_url">;

/** Turns notices into incidents, and incidents and answers into deliveries. */
export class Dispatcher {
  readonly incidents: Incidents;
  readonly deliveries: Deliveries;
  readonly #deps: NotifierDeps;

  constructor(deps: NotifierDeps) {
    this.#deps = deps;
    this.incidents = new Incidents(deps);
    this.deliveries = new Deliveries(deps, (delivery, progress) => this.#onProgress(delivery, progress));
  }

  receive(notices: Notice[], settings: AlertSettings): void {
    this.#deps.db.transaction(() => {
      for (const notice of notices) this.#apply(notice, settings);
    });
  }

  notifyRepeats(settings: AlertSettings): void {
    this.#deps.db.transaction(() => {
      for (const incident of this.incidents.takeDue()) this.#notify(incident, settings);
    });
  }

  subscriptionsOf(agent: string | null): Destination[] {
    if (agent === null) return [];
    const { db } = this.#deps;
    return db.select().from(subscriptions).where(eq(subscriptions.agent, agent)).get()?.destinations ?? [];
  }

  /** Deletes alert ids and incidents that are too old to repeat. The ledger keeps its rows. */
  prune(): void {
    const { db, now } = this.#deps;
    const before = now() - RETENTION_MS;
    db.delete(occasions).where(lt(occasions.at, before)).run();
    this.incidents.prune(before);
  }

  #apply(notice: Notice, settings: AlertSettings): void {
    const { db } = this.#deps;
    switch (notice.kind) {
      case "alert": {
        const { alert, at } = notice;
        if (!this.#isNew(alert.id, alert.agent)) return;
        const incident = this.incidents.record({ ...alert, message: truncate(alert.message, MESSAGE_CHARS) }, at);
        if (incident) this.#notify(incident, settings);
        return;
      }
      case "answer": {
        const { answer, destination, at } = notice;
        const { run_id, agent } = answer;
        if (!this.#isNew(`answer/${run_id}`, agent)) return;
        const message = answerMessage(answer, at, settings.public_url);
        this.deliveries.add({ id: deliveryId(run_id, destination), agent, destination, message });
        return;
      }
      case "configured": {
        const { agent, destinations } = notice;
        db.delete(subscriptions).where(eq(subscriptions.agent, agent)).run();
        if (destinations.length > 0) db.insert(subscriptions).values({ agent, destinations }).run();
        return;
      }
      case "runs-erased":
        this.incidents.eraseRuns(notice.runs);
        this.deliveries.eraseRuns(notice.runs);
        this.#deps.publish({ eraseAlerts: { runs: notice.runs } });
        return;
      case "erased":
        this.#erase(notice.agent, notice.at);
        return;
      default:
        // From a newer release. Its sender retries, by which time this object will have been upgraded too.
        throw new Error("This release does not know that notice.");
    }
  }

  #isNew(occasion: string, agent: string | null): boolean {
    const { db, now } = this.#deps;
    const insert = db.insert(occasions).values({ id: derivedId(occasion), agent, at: now() });
    return insert.onConflictDoNothing().returning({ id: occasions.id }).all().length > 0;
  }

  #notify(incident: Incident, { alerts, public_url }: AlertSettings): void {
    const { id, agent, count, first } = incident;
    const lists = { agent: this.subscriptionsOf(agent), fleet: alerts };
    const message = alertMessage(incident, public_url);
    for (const { destination, shown } of targetsOf(lists, ({ events }) => events?.includes(first.type) ?? true)) {
      this.incidents.updateDelivery(id, keyOf(destination), () => ({ ...shown, ...PENDING }));
      this.deliveries.add({ id: deliveryId(`${id}/${count}`, destination), agent, destination, message });
    }
  }

  /** An undeliverable alert raises no further alert, which would fail too. Its ledger row shows the failure. */
  #onProgress({ message: { type, data }, destination }: NewDelivery, progress: Progress): void {
    if (type === "run.succeeded") {
      if (progress.status === "failed")
        this.#deps.raise(deliveryFailedAlert(data, destinationLabel(destination), progress.answer ?? ""));
    } else if (type !== "alert.test") {
      this.incidents.updateDelivery(data.alert_id, keyOf(destination), (old) => old && { ...old, ...progress });
    }
  }

  #erase(agent: string, until: number): void {
    const { db, publish } = this.#deps;
    for (const table of [subscriptions, occasions]) db.delete(table).where(eq(table.agent, agent)).run();
    this.incidents.erase(agent);
    this.deliveries.erase(agent);
    // The agent erases its ledger rows too, but rows from this object may have arrived since.
    publish({ eraseAlerts: { agent, until } });
  }
}

const deliveryId = (subject: string, destination: AnswerDestination) =>
  `msg_${derivedId(`${subject}/${keyOf(destination)}`)}`;
