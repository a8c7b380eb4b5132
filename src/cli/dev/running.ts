import { createHash } from "node:crypto";
import { globSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../files.ts";
import { configDir } from "../paths.ts";
import { isLocked } from "./locks.ts";

/** The record that `holdfast dev` writes to the user's config folder, so that other commands find it. It has no token. */
export interface RunningDev {
  url: string;
  state: string;
  /** Where it was started. */
  folder: string;
  /** True if its token is stored in its state folder, and false if the user supplied one. */
  keepsToken: boolean;
}

const recordsDir = () => join(configDir(), "dev");

export function registerDev(dev: RunningDev): void {
  try {
    for (const file of recordFiles()) if (!readIfRunning(file)) rmSync(file, { force: true });
    const name = createHash("sha256").update(dev.state).digest("hex").slice(0, 16);
    writeAtomically(join(recordsDir(), `${name}.json`), JSON.stringify(dev));
  } catch {
    // Without a writable home folder, commands can still use HOLDFAST_URL.
  }
}

export const runningDevs = (): RunningDev[] => recordFiles().flatMap((file) => readIfRunning(file) ?? []);

/** The instances that were started in this folder, or else in its nearest ancestor that has any. */
export function nearestDevs(folder: string, devs = runningDevs()): RunningDev[] {
  const here = devs.filter((dev) => dev.folder === folder);
  return here.length > 0 || dirname(folder) === folder ? here : nearestDevs(dirname(folder), devs);
}

const recordFiles = () => globSync("*.json", { cwd: recordsDir() }).map((name) => join(recordsDir(), name));

/** A record survives a `kill -9`, and a process id may be reused, so this checks the lock. */
function readIfRunning(file: string): RunningDev | undefined {
  try {
    const dev: RunningDev = JSON.parse(readFileSync(file, "utf8"));
    return isLocked(dev.state) ? dev : undefined;
  } catch {
    return undefined;
  }
}
