import { once } from "node:events";
import { createRequire } from "node:module";
import { extname, join, resolve } from "node:path";
import { Worker } from "node:worker_threads";
import type { V4WorkerOptionsShape } from "miniflare";
import type { Unstable_RawConfig } from "wrangler";
import { messageOf } from "../../contract/errors.ts";
import { CommandError } from "../command-error.ts";
import { WRANGLER_OFFLINE } from "../wrangler-offline.ts";
import { cached } from "./cache.ts";

/** JavaScript in an installed package, since Node runs no TypeScript under node_modules. */
const READER = join(import.meta.dirname, `config-reader${extname(import.meta.filename)}`);

export interface Database {
  binding: string;
  migrationsDir: string;
  migrationsTable: string;
}

export interface WorkerConfig {
  main: string;
  assetsBinding?: string;
  options: V4WorkerOptionsShape;
  databases: Database[];
  /** The file as it is written. */
  raw: Unstable_RawConfig;
}

/** Parses a wrangler.toml with wrangler. Loading wrangler takes seconds, so it runs once, in a short-lived thread. */
export function readConfig(path: string): Promise<WorkerConfig> {
  const file = resolve(path);

  return cached(["config", file], async () => {
    const reader = new Worker(READER, {
      workerData: file,
      env: { ...WRANGLER_OFFLINE, WRANGLER_LOG: "none" },
      execArgv: [],
    });
    try {
      const value: WorkerConfig = (await once(reader, "message"))[0];
      return { value, inputs: [file, READER, createRequire(import.meta.url).resolve("wrangler")] };
    } catch (error) {
      throw new CommandError(`${file} cannot be used. ${messageOf(error)}`);
    } finally {
      await reader.terminate();
    }
  });
}
