import type { Settings } from "../../contract/settings.ts";
import type { HoldAnswer, HoldClose, HoldRequest } from "../budget/holds.ts";
import type { agents } from "./schema.ts";

export type Registration = typeof agents.$inferSelect;

/** What an agent tells `Fleet`. Messages may arrive twice and in any order. */
export type FleetMessage = { kind: "close"; closes: HoldClose[] } | { kind: "register"; agent: Registration };

export interface VersionedSettings {
  revision: number;
  settings: Settings;
}

export type FleetAnswer =
  | HoldAnswer
  /** The request was priced under other settings. */
  | { kind: "stale"; current: VersionedSettings };

/** `Fleet`, as an agent sees it. */
export interface FleetPort {
  currentSettings(): Promise<VersionedSettings>;
  /** One message settles earlier calls and holds the next. */
  hold(call: { messages: FleetMessage[]; request: HoldRequest; settingsRevision: number }): Promise<FleetAnswer>;
}
