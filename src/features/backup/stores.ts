import { LEDGER_FORMAT } from "../../core/ledger/format.ts";
import { MIGRATIONS } from "../../storage/backup/object-store.ts";
import { latestFormat } from "../../storage/format.ts";
import { agentOf, type Env, fleetOf, notifierOf, runnerOf, teamOf } from "../../worker/env.ts";
import { BLOBS_FORMAT } from "../backup/blobs.ts";
import { REGISTER } from "../runners/registry.ts";

/** Of each kind of store, in this release. */
export const FORMATS: Record<string, number> = {
  ...Object.fromEntries(Object.entries(MIGRATIONS).map(([kind, migrations]) => [kind, latestFormat(migrations)])),
  ledger: LEDGER_FORMAT,
  blobs: BLOBS_FORMAT,
};

export const kindOf = (store: string): string => (store === "runners" ? "runner" : (store.split("/", 1)[0] ?? ""));

/** The storage of the object with this name in a backup. */
export function storeOf(env: Env, store: string) {
  const [kind, name = ""] = store.split("/");
  switch (kind) {
    case "agent":
      return agentOf(env, name).store;
    case "team":
      return teamOf(env, name).store;
    case "runner":
      return runnerOf(env, name).store;
    case "runners":
      return runnerOf(env, REGISTER).store;
    case "notifier":
      return notifierOf(env).store;
    default:
      return fleetOf(env).store;
  }
}

/**
 * Each store comes before those that its outbox feeds, so that what it has handed on is in the backup. Deleted agents
 * and teams are among them: one that is made again must go on from the revision that others know it by.
 */
export async function listStores(env: Env): Promise<string[]> {
  const [{ agents, teams }, runners] = await Promise.all([fleetOf(env).names(), runnerOf(env, REGISTER).names()]);
  const named = Object.entries({ agent: agents, team: teams, runner: runners });
  const own = named.flatMap(([kind, names]) => names.map((name) => `${kind}/${name}`));
  return [...own, "runners", "notifier", "fleet", "ledger", "blobs"];
}
