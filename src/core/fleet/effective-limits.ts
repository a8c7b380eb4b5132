import { Settings } from "../../contract/settings.ts";
import type { Clock, Database } from "../../storage/database.ts";
import { StoredValue } from "../../storage/transactional.ts";
import { advanceCalendar, type Calendar } from "../budget/calendar.ts";
import type { EffectiveLimits } from "../budget/payers.ts";
import type { VersionedSettings } from "./messages.ts";
import type { AgentRegistry } from "./registry.ts";
import { patchSettings } from "./settings.ts";

interface Options {
  db: Database;
  kv: SyncKvStorage;
  registry: AgentRegistry;
  now: Clock;
}

/** What is in force: the settings, each agent's caps, and the current day and month. */
export class FleetState {
  readonly #options: Options;
  readonly #settings: StoredValue<VersionedSettings>;
  readonly #calendar: StoredValue<Calendar | undefined>;

  constructor(options: Options) {
    this.#options = options;
    // Parsed again, so that settings stored by an earlier release get the defaults of this one.
    this.#settings = new StoredValue<VersionedSettings>(options, "settings", (stored) => ({
      revision: stored?.revision ?? 0,
      settings: Settings.parse(stored?.settings ?? {}),
    }));
    this.#calendar = new StoredValue<Calendar | undefined>(options, "calendar", (stored) => stored);
  }

  get settings(): VersionedSettings {
    return this.#settings.get();
  }

  get limits(): EffectiveLimits {
    const { registry } = this.#options;
    return {
      calendar: this.#advanceCalendar(),
      fleet: this.settings.settings.budget,
      capsOf: (agent) => registry.capsOf(agent),
    };
  }

  patch(patch: Record<string, unknown>): void {
    const { revision, settings } = this.settings;
    const patched = { revision: revision + 1, settings: patchSettings(settings, patch) };
    // The day that has begun keeps the time zone that it began in.
    this.#advanceCalendar();
    this.#settings.set(patched);
  }

  #advanceCalendar(): Calendar {
    const calendar = advanceCalendar(this.#calendar.get(), this.#options.now(), this.settings.settings.timezone);
    if (calendar !== this.#calendar.get()) this.#calendar.set(calendar);
    return calendar;
  }
}
