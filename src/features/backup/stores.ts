import { agentOf, fleetOf, LEDGER_FORMAT, type Platform } from "../../core/index.ts";
import { BLOBS_FORMAT } from "./blobs.ts";

/** Of each kind of store, in this release. */
export const formatsOf = ({ objectFormats }: Platform): Record<string, number> => ({
  ...objectFormats,
  ledger: LEDGER_FORMAT,
  blobs: BLOBS_FORMAT,
});

export const kindOf = (store: string): string => (store === "runners" ? "runner" : (store.split("/", 1)[0] ?? ""));

/** The storage of the object with this name in a backup. */
export function storeOf(platform: Platform, store: string) {
  if (store.startsWith("agent/")) return agentOf(platform, store.slice("agent/".length)).store;
  return platform.objectStores.map((stores) => stores.open(platform, store)).find(Boolean) ?? fleetOf(platform).store;
}

/**
 * Each store comes before those that its outbox feeds, so that what it has handed on is in the backup. Deleted agents
 * and teams are among them: one that is made again must go on from the revision that others know it by.
 */
export async function listStores(platform: Platform): Promise<string[]> {
  const [agents, ...others] = await Promise.all([
    fleetOf(platform).agentNames(),
    ...platform.objectStores.map((stores) => stores.list(platform)),
  ]);
  return [...agents.map((name) => `agent/${name}`), ...others.flat(), "fleet", "ledger", "blobs"];
}
