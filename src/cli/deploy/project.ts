import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Unstable_RawConfig as RawConfig } from "wrangler";
import { CommandError } from "../command-error.ts";
import { bundle } from "../dev/bundle.ts";
import { readConfig } from "../dev/config.ts";
import { builtDashboard } from "../dev/dashboard-build.ts";
import { ROOT, WORKER_MAIN, WRANGLER_CONFIG } from "../paths.ts";

export const LEDGER = "LEDGER";

/** A Worker to deploy: its wrangler configuration file, and the parsed contents. */
export interface Project {
  name: string;
  file: string;
  config: RawConfig;
  ledger: { database_name?: string; database_id?: string; jurisdiction?: string };
}

/** The user's own Worker that embeds Holdfast. Its configuration file is used unchanged. */
export async function embeddingProject(path: string): Promise<Project> {
  return toProject(resolve(path), (await readConfig(path)).raw);
}

/** Writes the standalone Worker to `folder` under the given name, with the same modules that `holdfast dev` runs. */
export async function standaloneProject(name: string, folder: string): Promise<Project> {
  const [{ raw }, { modules }, dashboard] = await Promise.all([
    readConfig(WRANGLER_CONFIG),
    bundle(WORKER_MAIN),
    builtDashboard(),
  ]);
  mkdirSync(join(folder, "worker"));
  for (const { path, contents = "" } of modules) writeFileSync(join(folder, "worker", basename(path)), contents);

  // Every resource's name begins with the Worker's, so two deployments in one account share nothing.
  const rename = (key: string, value: unknown) =>
    /^(name|database_name|bucket_name|queue|dead_letter_queue)$/.test(key) && typeof value === "string"
      ? value.replace(/^holdfast/, name)
      : value;
  const renamed: RawConfig = JSON.parse(JSON.stringify(raw, rename));
  const config: RawConfig = {
    ...renamed,
    main: "worker/worker.js",
    base_dir: "worker",
    no_bundle: true,
    rules: [{ type: "ESModule", globs: ["*.js"] }],
    build: undefined,
    minify: undefined,
    // Variables set in Cloudflare's dashboard are in no file, so a deploy would otherwise delete them.
    keep_vars: true,
    assets: { ...renamed.assets, directory: dashboard },
    d1_databases: renamed.d1_databases?.map((database) => ({
      ...database,
      migrations_dir: join(ROOT, database.migrations_dir ?? "migrations"),
    })),
  };
  const file = join(folder, "wrangler.json");
  writeFileSync(file, JSON.stringify(config, null, 2));
  return toProject(file, config);
}

export function assetsDir({ file, config }: Project): string | undefined {
  return config.assets?.directory && resolve(dirname(file), config.assets.directory);
}

function toProject(file: string, config: RawConfig): Project {
  const ledger = config.d1_databases?.find(({ binding }) => binding === LEDGER);
  if (!config.name) throw new CommandError(`${file} needs a \`name\`.`);
  if (!ledger?.database_name && !ledger?.database_id) {
    throw new CommandError(`${file} needs a D1 database with the binding ${LEDGER}, as in ${WRANGLER_CONFIG}.`);
  }
  return { name: config.name, file, config, ledger };
}
