import { statSync } from "node:fs";
import { LIMITS } from "../../contract/limits.ts";
import type { Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";
import { hasCode } from "../command-error.ts";
import { writeArchive } from "./archive.ts";
import { formatSize } from "./progress.ts";

/** How many times a store is restarted after a deploy or another backup interrupts it between two pages. */
const MAX_RESTARTS = 3;

export async function saveBackup(client: Client, file: string, onProgress: (progress: string) => void) {
  const manifest = await client.request("POST /v1/backup");
  // Not counted from the stores, which include those of deleted agents and teams.
  const [agents, teams] = await Promise.all([listNames(client, "GET /v1/agents"), listNames(client, "GET /v1/teams")]);
  const copied = new Set<string>();
  let bytes = 0;

  async function* pages() {
    let stores = await listNames(client, "GET /v1/backup/stores");
    for (let [store] = stores; store !== undefined; store = stores.find((name) => !copied.has(name))) {
      for await (const page of fetchStorePages(client, store)) {
        bytes += page.length;
        onProgress(`Store ${copied.size + 1} of ${stores.length}, ${store}; ${formatSize(bytes)} read`);
        yield page;
      }
      copied.add(store);
      // The fleet's registry may list agents and teams that were created after the first listing.
      if (store === "fleet") stores = await listNames(client, "GET /v1/backup/stores");
    }
  }
  await writeArchive(file, manifest, pages());

  return { file, ...manifest, agents: agents.length, teams: teams.length, bytes: statSync(file).size };
}

async function listNames(
  client: Client,
  route: "GET /v1/agents" | "GET /v1/teams" | "GET /v1/backup/stores",
): Promise<string[]> {
  const all = () => Array.fromAsync(client.items(route, { query: { limit: LIMITS.pageSize } }));
  return (await retrying(all, client.retryDelaysMs)).map(({ name }) => name);
}

/** A restarted store sends its first page again, and a restore clears the store when it sees a first page. */
async function* fetchStorePages(client: Client, store: string): AsyncGenerator<string> {
  let cursor: string | undefined;
  for (let restarts = 0; ; ) {
    const read = () => client.request("GET /v1/backup/pages", { query: { store, cursor } });
    const page = await retrying(read, client.retryDelaysMs).catch((error: unknown) => {
      if (!hasCode(error, "conflict") || restarts++ === MAX_RESTARTS) throw error;
    });
    if (page) yield JSON.stringify(page);
    if (page?.next_cursor === null) return;
    cursor = page?.next_cursor;
  }
}
