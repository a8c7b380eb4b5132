import { Settings } from "../../contract/settings.ts";
import type { Clock } from "../../storage/database.ts";
import { advanceCalendar, type Calendar } from "../budget/calendar.ts";
import type { EffectiveLimits } from "../budget/payers.ts";
import type { Registration, VersionedSettings } from "./messages.ts";
import type { AgentRegistry } from "./registry.ts";
import { patchSettings } from "./settings.ts";

interface Options {
  kv: SyncKvStorage;
  register: AgentRegistry;
  now: Clock;
}

/** What is in force: the settings, each agent's caps, and the day and month that it is. */
export class FleetState {
  readonly #options: Options;
  #settings: VersionedSettings;
  #calendar: Calendar | undefined;
  #terms: EffectiveLimits | undefined;

  constructor(options: Options) {
    this.#options = options;
    const stored = options.kv.get<VersionedSettings>("settings");
    // Parsed again, so that settings stored by an earlier release get the defaults of this one.
    this.#settings = { revision: stored?.revision ?? 0, settings: Settings.parse(stored?.settings ?? {}) };
    this.#calendar = options.kv.get<Calendar>("calendar");
  }

  get settings(): VersionedSettings {
    return this.#settings;
  }

  get terms(): EffectiveLimits {
    const { kv, register, now } = this.#options;
    const { timezone, budget } = this.#settings.settings;
    const calendar = advanceCalendar(this.#calendar, now(), timezone);
    if (calendar !== this.#calendar) kv.put("calendar", calendar);
    this.#calendar = calendar;
    if (this.#terms?.calendar !== calendar)
      this.#terms = { calendar, fleet: budget, capsOf: (agent) => register.capsOf(agent) };
    return this.#terms;
  }

  patch(patch: Record<string, unknown>): void {
    const patched = { revision: this.#settings.revision + 1, settings: patchSettings(this.#settings.settings, patch) };
    // The day that has begun keeps the time zone that it began in.
    const { calendar } = this.terms;
    this.#options.kv.put("settings", patched);
    this.#settings = patched;
    this.#calendar = calendar;
    this.#terms = undefined;
  }

  register(agent: Registration): void {
    if (this.#options.register.update(agent)) this.#terms = undefined;
  }
}
