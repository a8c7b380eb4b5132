import { dirname, resolve } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { experimental_readRawConfig, unstable_getMiniflareWorkerOptions, unstable_readConfig } from "wrangler";
import type { WorkerConfig } from "./config.ts";

const file = String(workerData);
// To print a warning, wrangler would ask the registry for its latest version.
const config = unstable_readConfig({ config: file }, { hideWarnings: true });
// The launcher serves the assets itself, and their folder need not exist.
const { main, workerOptions } = unstable_getMiniflareWorkerOptions({ ...config, assets: undefined });
if (main === undefined) throw new Error("It needs a `main`.");

parentPort?.postMessage({
  main,
  raw: experimental_readRawConfig({ config: file }).rawConfig,
  assetsBinding: config.assets?.binding,
  options: {
    ...workerOptions,
    name: config.name,
    modulesRules: undefined,
    // Wrangler has mixed in all of .dev.vars and .env, which must reach neither the Worker nor the cache.
    bindings: config.vars,
  },
  databases: config.d1_databases.map(({ binding, migrations_dir, migrations_table }) => ({
    binding,
    migrationsDir: resolve(dirname(file), migrations_dir ?? "migrations"),
    migrationsTable: migrations_table ?? "d1_migrations",
  })),
} satisfies WorkerConfig);
