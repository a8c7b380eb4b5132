import { statSync } from "node:fs";
import { LIMITS } from "../../contract/limits.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";
import { writeArchive } from "./archive.ts";
import { size } from "./progress.ts";

/** How often a store is begun again, when a deploy or another backup has come between two of its pages. */
const RESTARTS = 3;

export async function saveBackup(client: Client, file: string, tell: (progress: string) => void) {
  const manifest = await client.request("POST /v1/backup");
  const [agents, teams] = await Promise.all([count(client, "GET /v1/agents"), count(client, "GET /v1/teams")]);
  const copied = new Set<string>();
  let bytes = 0;

  async function* pages() {
    let stores = await listStores(client);
    for (let [store] = stores; store !== undefined; store = stores.find((name) => !copied.has(name))) {
      for await (const page of pagesOfStore(client, store)) {
        bytes += page.length;
        tell(`Store ${copied.size + 1} of ${stores.length}, ${store}; ${size(bytes)} read`);
        yield page;
      }
      copied.add(store);
      // Its register may name agents and teams that were made after the first list.
      if (store === "fleet") stores = await listStores(client);
    }
  }
  await writeArchive(file, manifest, pages());

  return { file, ...manifest, agents, teams, bytes: statSync(file).size };
}

/** Not from the stores, which include those of deleted ones. */
async function count(client: Client, list: "GET /v1/agents" | "GET /v1/teams"): Promise<number> {
  const all = () => Array.fromAsync(client.items(list, { query: { limit: LIMITS.pageSize } }));
  return (await retrying(all, client.retryDelaysMs)).length;
}

async function listStores(client: Client): Promise<string[]> {
  const all = () => Array.fromAsync(client.items("GET /v1/backup/stores", { query: { limit: LIMITS.pageSize } }));
  return (await retrying(all, client.retryDelaysMs)).map(({ name }) => name);
}

/** A store that is begun again has a first page again, at which a restore empties it. */
async function* pagesOfStore(client: Client, store: string): AsyncGenerator<string> {
  let cursor: string | undefined;
  for (let restarts = 0; ; ) {
    const read = () => client.request("GET /v1/backup/pages", { query: { store, cursor } });
    const page = await retrying(read, client.retryDelaysMs).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.code === "conflict") || restarts++ === RESTARTS) throw error;
    });
    if (page) yield JSON.stringify(page);
    if (page?.next_cursor === null) return;
    cursor = page?.next_cursor;
  }
}
