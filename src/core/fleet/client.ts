import { messageOf } from "../../contract/errors.ts";
import type { Settings } from "../../contract/settings.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { HoldRequest } from "../budget/holds.ts";
import type { FleetAnswer, FleetMessage, FleetPort, Registration, VersionedSettings } from "./messages.ts";

/** Not the run's fault, so the run waits. */
export class FleetUnreachable extends Error {}

interface Options {
  stub(): FleetPort;
  sender: OutboxSender<FleetMessage>;
  /** The agent's current caps. */
  registration(): Registration;
}

/** An agent's client of `Fleet`, with a copy of the settings. The next hold detects a stale copy. */
export class FleetClient {
  readonly #options: Options;
  #cached: VersionedSettings | undefined;
  /** The revision of the registration that `Fleet` is known to have. */
  #registered = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  /** The copy, if there is one yet. There is by the time that a run has started. */
  get settings(): Settings | undefined {
    return this.#cached?.settings;
  }

  get paused(): boolean {
    return this.#cached?.settings.paused ?? false;
  }

  async current(): Promise<VersionedSettings> {
    return this.#cached ?? this.refresh();
  }

  async refresh(): Promise<VersionedSettings> {
    return this.#cache(await this.#options.stub().currentSettings().catch(asUnreachable));
  }

  /** Asks for a hold. With `piggyback`, the same message settles the calls before it. */
  async hold(request: HoldRequest, settingsRevision: number, { piggyback = true } = {}): Promise<FleetAnswer> {
    const { stub, sender, registration } = this.#options;
    // The outbox has the new caps too, but a hold can overtake it, and would be granted under the old ones.
    const agent = registration();
    const caps: FleetMessage[] = agent.revision > this.#registered ? [{ kind: "register", agent }] : [];
    const ask = (waiting: FleetMessage[]) =>
      stub().hold({ messages: [...waiting, ...caps], request, settingsRevision });
    const answer = await (piggyback ? sender.piggyback(ask) : ask([])).catch(asUnreachable);
    this.#registered = Math.max(this.#registered, agent.revision);
    if (answer.kind === "stale") this.#cache(answer.current);
    return answer;
  }

  /** Call it in the transaction that makes the message true. */
  tell(message: FleetMessage): void {
    this.#options.sender.add(message);
  }

  flush(): Promise<void> {
    return this.#options.sender.flush();
  }

  #cache(latest: VersionedSettings): VersionedSettings {
    if (!this.#cached || latest.revision > this.#cached.revision) this.#cached = latest;
    return this.#cached;
  }
}

function asUnreachable(error: unknown): never {
  throw new FleetUnreachable(messageOf(error), { cause: error });
}
