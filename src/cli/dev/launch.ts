import { resolve } from "node:path";
import type { V4WorkerOptions } from "miniflare";
import { WORKER_MAIN, WRANGLER_CONFIG } from "../paths.ts";
import { createAssets } from "./assets.ts";
import { bundle } from "./bundle.ts";
import { readConfig } from "./config.ts";
import { startCronTriggers } from "./cron.ts";
import { builtDashboard } from "./dashboard-build.ts";
import { lockState } from "./locks.ts";
import { migrate } from "./migrate.ts";
import { startWorkerd, type Workerd, type WorkerdOptions } from "./workerd.ts";

/** Local mail comes from this machine and is not signed, so no DKIM key is looked up for it. */
const LOCAL_DEFAULTS = { HOLDFAST_DNS_URL: "none" };

export interface LaunchOptions extends WorkerdOptions {
  /** Text bindings, on top of the configuration's. A function is called once the state is locked. */
  variables?: Record<string, string> | (() => Record<string, string>);
  /** A wrangler.toml in place of Holdfast's. */
  config?: string;
  /** An entry point in place of the configuration's `main`. */
  main?: string;
  /** More Workers to run in the same workerd. Build them with `bundle`; they need the `nodejs_compat` flag. */
  workers?: V4WorkerOptions[];

  /** Runs against the migrated Worker, at a private URL, before `port` opens. */
  prepare?: (url: string) => Promise<unknown>;
}

export interface Launched extends Workerd {
  stop(): Promise<void>;
}

/** Runs a Worker in workerd as its wrangler.toml describes it: built, migrated, and with its Cron Triggers firing. */
export async function launch(options: LaunchOptions): Promise<Launched> {
  const { variables = {}, workers: others = [], prepare } = options;
  const state = resolve(options.state);
  const unlock = lockState(state);

  try {
    const config = await readConfig(options.config ?? WRANGLER_CONFIG);
    const code = await bundle(options.main ?? (options.config ? config.main : WORKER_MAIN));
    await migrate({ config, state });

    const overrides = typeof variables === "function" ? variables() : variables;
    const bindings = { ...LOCAL_DEFAULTS, ...config.options.bindings, ...overrides };
    const assets = config.assetsBinding && { [config.assetsBinding]: createAssets(builtDashboard) };
    const serviceBindings = { ...config.options.serviceBindings, ...assets };
    const workers = [{ ...config.options, ...code, bindings, serviceBindings }, ...others];
    if (prepare) {
      const setup = await startWorkerd(workers, { state });
      await prepare(setup.url).finally(() => setup.miniflare.dispose());
    }

    const { url, miniflare } = await startWorkerd(workers, { ...options, state });
    const stopCron = startCronTriggers(url, config.options.cronTriggers ?? []);
    async function stop() {
      stopCron();
      await miniflare.dispose().finally(unlock);
    }
    return { url, miniflare, stop };
  } catch (error) {
    unlock();
    throw error;
  }
}
