import { homedir } from "node:os";
import { join } from "node:path";

/** Where Holdfast itself is installed, whatever the working directory. */
export const ROOT = join(import.meta.dirname, "../..");

/** An installed package has only dist/, since Node runs no TypeScript under node_modules. A checkout runs its sources. */
export const IS_INSTALLED = import.meta.filename.endsWith(".js");
export const WRANGLER_CONFIG = join(ROOT, "wrangler.toml");
export const WORKER_MAIN = join(ROOT, IS_INSTALLED ? "dist/worker/worker.js" : "src/index.ts");

export const EXAMPLE_AGENT = "hello";
export const EXAMPLE_DIR = join(ROOT, "examples", EXAMPLE_AGENT);

export const DEFAULT_PORT = 8787;
export const DEFAULT_URL = `http://127.0.0.1:${DEFAULT_PORT}`;
export const DEFAULT_STATE = ".holdfast";

export const tokenFile = (state: string) => join(state, "admin-token");

/** Holds the user's login, the secrets that `deploy` generated, and a record of each running `dev`. */
export function configDir(): string {
  return join(process.env.XDG_CONFIG_HOME || process.env.APPDATA || join(homedir(), ".config"), "holdfast");
}
