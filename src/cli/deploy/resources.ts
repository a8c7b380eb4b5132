import { CommandError } from "../command-error.ts";
import { note } from "../terminal.ts";
import type { Project } from "./project.ts";
import { unlessItSays } from "./wrangler.ts";

/** Runs wrangler with one project's configuration. */
export type Ask = (...args: string[]) => Promise<string>;

/** Creates the ledger if needed. `wrangler deploy` could too, but the new code would start on an empty database. */
export async function ensureLedger(ask: Ask, { ledger }: Project): Promise<{ id: string; isNew: boolean }> {
  const { database_id: given, database_name: name = "", jurisdiction } = ledger;
  if (given) return { id: given, isNew: false };

  const databases: { name: string; uuid: string }[] = JSON.parse(await ask("d1", "list", "--json"));
  const found = databases.find((database) => database.name === name);
  if (found) return { id: found.uuid, isNew: false };

  note(`Creating the D1 database ${name}`);
  const where = jurisdiction ? ["--jurisdiction", jurisdiction] : [];
  const output = await ask("d1", "create", name, "--update-config=false", ...where);
  const id = /database_id"?\s*[:=]\s*"([^"]+)"/.exec(output)?.[1];
  if (!id) throw new CommandError(`Wrangler created ${name}, but did not return its id. Deploy again.`);
  return { id, isNew: true };
}

/** `wrangler deploy` creates the bucket and producer queues, but fails on a missing queue that is only consumed. */
export async function ensureQueues(ask: Ask, { config }: Project): Promise<void> {
  const { producers = [], consumers = [] } = config.queues ?? {};
  for (const { queue } of consumers) {
    if (producers.some((producer) => producer.queue === queue)) continue;
    if ((await unlessItSays(`Queue "${queue}" does not exist`, ask("queues", "info", queue))) !== undefined) continue;
    note(`Creating the queue ${queue}`);
    await ask("queues", "create", queue);
  }
}

export function resourcesOf({ config, ledger }: Project) {
  const { producers = [], consumers = [] } = config.queues ?? {};
  return {
    database: ledger.database_name ?? ledger.database_id,
    buckets: (config.r2_buckets ?? []).flatMap(({ bucket_name }) => bucket_name ?? []),
    queues: [...new Set([...producers, ...consumers].flatMap(({ queue }) => queue ?? []))],
  };
}
