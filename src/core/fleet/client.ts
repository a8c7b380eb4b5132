import { messageOf } from "../../contract/errors.ts";
import type { Settings } from "../../contract/settings.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { HoldRequest } from "../budget/holds.ts";
import type { FleetAnswer, FleetMessage, FleetPort, Registration, VersionedSettings } from "./messages.ts";

/** Not a fault of the run, which waits. */
export class FleetUnreachable extends Error {}

interface Options {
  port: FleetPort;
  route: OutboxSender<FleetMessage>;
  /** The agent's caps as they are now. */
  registration(): Registration;
}

/** An agent's line to `Fleet`, with its copy of the settings. A stale copy is found out by the next hold. */
export class FleetClient {
  readonly #port: FleetPort;
  readonly #route: OutboxSender<FleetMessage>;
  readonly #registration: () => Registration;
  #known: VersionedSettings | undefined;
  /** The revision of the registration that `Fleet` is known to have. */
  #registered = 0;

  constructor({ port, route, registration }: Options) {
    this.#registration = registration;
    this.#port = port;
    this.#route = route;
  }

  /** The copy, if there is one yet. There is by the time that a run has started. */
  get settings(): Settings | undefined {
    return this.#known?.settings;
  }

  get paused(): boolean {
    return this.#known?.settings.paused ?? false;
  }

  async current(): Promise<VersionedSettings> {
    return this.#known ?? this.refresh();
  }

  async refresh(): Promise<VersionedSettings> {
    return this.#learn(await reach(this.#port.currentSettings()));
  }

  /** Asks for a hold. The same message settles the calls before it, unless they may as well gather in the outbox. */
  async hold(request: HoldRequest, settingsRevision: number, { settle = true } = {}): Promise<FleetAnswer> {
    // The outbox has the new caps too, but a hold can overtake it, and would be granted under the old ones.
    const agent = this.#registration();
    const caps: FleetMessage[] = agent.revision > this.#registered ? [{ kind: "register", agent }] : [];
    const ask = (waiting: FleetMessage[]) =>
      this.#port.hold({ messages: [...waiting, ...caps], request, settingsRevision });
    const answer = await reach(settle ? this.#route.piggyback(ask) : ask([]));
    this.#registered = Math.max(this.#registered, agent.revision);
    if (answer.kind === "stale") this.#learn(answer.current);
    return answer;
  }

  /** Call it in the transaction that makes the message true. */
  tell(message: FleetMessage): void {
    this.#route.add(message);
  }

  flush(): Promise<void> {
    return this.#route.flush();
  }

  #learn(latest: VersionedSettings): VersionedSettings {
    if (!this.#known || latest.revision > this.#known.revision) this.#known = latest;
    return this.#known;
  }
}

function reach<Result>(call: Promise<Result>): Promise<Result> {
  return call.catch((error: unknown) => {
    throw new FleetUnreachable(messageOf(error), { cause: error });
  });
}
