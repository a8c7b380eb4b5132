import { existsSync, globSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { cached } from "../../src/cli/dev/cache.ts";
import { readConfig } from "../../src/cli/dev/config.ts";
import { launch } from "../../src/cli/dev/launch.ts";
import { migrate } from "../../src/cli/dev/migrate.ts";
import { secretsFor } from "../../src/cli/dev/variables.ts";
import { ROOT } from "../../src/cli/paths.ts";
import { writeFiles } from "./scratch.ts";

/** Loading Miniflare costs as much as starting workerd, so a test process does it once. It stops workerd by `kill -9`. */
export async function launchHere({ main, state, port, env, log }) {
  if (!existsSync(state)) writeFiles(state, await migratedFiles(state));
  const { url, stop } = await launch({
    state,
    port,
    main,
    variables: () => ({ ...env, ...secretsFor(state, env) }),
    log: (line) => log(`${line}\n`),
  });
  return { url, kill: stop };
}

/** The files of a state that is migrated and has never been used. Copying them saves a start of workerd. */
function migratedFiles(state) {
  return cached(["migrated state", ROOT], async () => {
    const configFile = join(ROOT, "wrangler.toml");
    const config = await readConfig(configFile);
    await migrate({ config, state });
    const files = globSync("**", { cwd: state, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
    const migrations = config.databases.flatMap(({ migrationsDir }) => globSync(join(migrationsDir, "*.sql")));
    return {
      value: Object.fromEntries(files.map((file) => [relative(state, file), readFileSync(file)])),
      inputs: [configFile, join(ROOT, "package-lock.json"), ...migrations],
    };
  });
}
