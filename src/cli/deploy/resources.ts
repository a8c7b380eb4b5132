import { CommandError } from "../command-error.ts";
import { printErr } from "../terminal.ts";
import type { Project } from "./project.ts";
import { ignoreError } from "./wrangler.ts";

/** Runs wrangler with one project's configuration. */
export type ProjectWrangler = (...args: string[]) => Promise<string>;

/** Creates the ledger if needed. `wrangler deploy` could too, but the new code would start on an empty database. */
export async function ensureLedger(run: ProjectWrangler, { ledger }: Project): Promise<{ id: string; isNew: boolean }> {
  const { database_id: given, database_name: name = "", jurisdiction } = ledger;
  if (given) return { id: given, isNew: false };

  const databases: { name: string; uuid: string }[] = JSON.parse(await run("d1", "list", "--json"));
  const existing = databases.find((database) => database.name === name);
  if (existing) return { id: existing.uuid, isNew: false };

  printErr(`Creating the D1 database ${name}`);
  const where = jurisdiction ? ["--jurisdiction", jurisdiction] : [];
  const output = await run("d1", "create", name, "--update-config=false", ...where);
  const id = /database_id"?\s*[:=]\s*"([^"]+)"/.exec(output)?.[1];
  if (!id) throw new CommandError(`Wrangler created ${name}, but did not return its id. Deploy again.`);
  return { id, isNew: true };
}

/** `wrangler deploy` creates the bucket and producer queues, but fails on a missing queue that is only consumed. */
export async function ensureQueues(run: ProjectWrangler, { config }: Project): Promise<void> {
  const { producers = [], consumers = [] } = config.queues ?? {};
  for (const { queue } of consumers) {
    if (producers.some((producer) => producer.queue === queue)) continue;
    if ((await ignoreError(`Queue "${queue}" does not exist`, run("queues", "info", queue))) !== undefined) continue;
    printErr(`Creating the queue ${queue}`);
    await run("queues", "create", queue);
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
