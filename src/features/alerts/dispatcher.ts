import { eq, lt } from "drizzle-orm";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type { Settings } from "../../contract/settings.ts";
import { derivedId } from "../../storage/ids.ts";
import { Deliveries, type NotifierDeps, type Owed, type Progress } from "./deliveries.ts";
import { Incidents } from "./incidents.ts";
import { alertMessage, answerMessage } from "./message.ts";
import { type Notice, undeliveredAlert } from "./notices.ts";
import { type Incident, occasions, subscriptions } from "./object-schema.ts";
import { keyOf, labelOf, targetsOf } from "./targets.ts";
import { shortened } from "./text.ts";

/** A monthly cap's alert is raised again and again until its month ends. */
const REMEMBERED_MS = 35 * DAY_MS;
/** So that an alert is one message in any chat. */
const MESSAGE_CHARS = 2000;

const PENDING: Progress = { status: "pending", attempts: 0, answer: null, next_attempt_at: null };

type AlertSettings = Pick<Settings, "alerts" | "public_url">;

/** Decides who is told what: turns notices into incidents, and incidents and answers into deliveries. */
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

  tellCounts(settings: AlertSettings): void {
    this.#deps.db.transaction(() => {
      for (const incident of this.incidents.takeDue()) this.#tell(incident, settings);
    });
  }

  /** Where an agent has asked for its alerts to go. */
  subscriptionsOf(agent: string | null): Destination[] {
    if (agent === null) return [];
    const { db } = this.#deps;
    return db.select().from(subscriptions).where(eq(subscriptions.agent, agent)).get()?.destinations ?? [];
  }

  /** Forgets what can no longer be repeated. The ledger keeps its rows. */
  tidy(): void {
    const { db, now } = this.#deps;
    const before = now() - REMEMBERED_MS;
    db.delete(occasions).where(lt(occasions.at, before)).run();
    this.incidents.forget(before);
  }

  #apply(notice: Notice, settings: AlertSettings): void {
    const { db } = this.#deps;
    switch (notice.kind) {
      case "alert": {
        const { alert, at } = notice;
        if (!this.#isNew(alert.id, alert.agent)) return;
        const incident = this.incidents.record({ ...alert, message: shortened(alert.message, MESSAGE_CHARS) }, at);
        if (incident) this.#tell(incident, settings);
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
        // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
        throw new Error("This release does not know that notice.");
    }
  }

  #isNew(occasion: string, agent: string | null): boolean {
    const { db, now } = this.#deps;
    const insert = db.insert(occasions).values({ id: derivedId(occasion), agent, at: now() });
    return insert.onConflictDoNothing().returning({ id: occasions.id }).all().length > 0;
  }

  #tell(incident: Incident, { alerts, public_url }: AlertSettings): void {
    const { id, agent, count, first } = incident;
    const lists = { agent: this.subscriptionsOf(agent), fleet: alerts };
    const message = alertMessage(incident, public_url);
    for (const { destination, shown } of targetsOf(lists, ({ events }) => events?.includes(first.type) ?? true)) {
      this.incidents.noteDelivery(id, keyOf(destination), () => ({ ...shown, ...PENDING }));
      this.deliveries.add({ id: deliveryId(`${id}/${count}`, destination), agent, destination, message });
    }
  }

  /** An alert that cannot be delivered raises no other, which would fare no better. Its row shows it. */
  #onProgress({ message: { type, data }, destination }: Owed, progress: Progress): void {
    if (type === "run.succeeded") {
      if (progress.status === "failed")
        this.#deps.raise(undeliveredAlert(data, labelOf(destination), progress.answer ?? ""));
    } else if (type !== "alert.test") {
      this.incidents.noteDelivery(data.alert_id, keyOf(destination), (known) => known && { ...known, ...progress });
    }
  }

  #erase(agent: string, until: number): void {
    const { db, publish } = this.#deps;
    for (const table of [subscriptions, occasions]) db.delete(table).where(eq(table.agent, agent)).run();
    this.incidents.erase(agent);
    this.deliveries.erase(agent);
    // The agent has told the ledger too, but rows from here may have arrived since.
    publish({ eraseAlerts: { agent, until } });
  }
}

const deliveryId = (subject: string, destination: AnswerDestination) =>
  `msg_${derivedId(`${subject}/${keyOf(destination)}`)}`;
