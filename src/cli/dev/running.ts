import { createHash } from "node:crypto";
import { globSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../files.ts";
import { configDir } from "../paths.ts";
import { isLocked } from "./locks.ts";

/** What each `holdfast dev` leaves in the user's config folder, so that other commands find it. It holds no token. */
export interface RunningDev {
  url: string;
  state: string;
  /** Where it was started. */
  folder: string;
  /** Whether its token is the one in its state, or was given to it. */
  keepsToken: boolean;
}

const notesDir = () => join(configDir(), "dev");

export function announce(dev: RunningDev): void {
  try {
    for (const file of noteFiles()) if (!ifRunning(file)) rmSync(file, { force: true });
    const name = createHash("sha256").update(dev.state).digest("hex").slice(0, 16);
    writeAtomically(join(notesDir(), `${name}.json`), JSON.stringify(dev));
  } catch {
    // With no home to write to, HOLDFAST_URL still leads here.
  }
}

export const runningDevs = (): RunningDev[] => noteFiles().flatMap((file) => ifRunning(file) ?? []);

/** Those that were started in this folder, or else in the nearest one above it. */
export function devsAround(folder: string, devs = runningDevs()): RunningDev[] {
  const here = devs.filter((dev) => dev.folder === folder);
  return here.length > 0 || dirname(folder) === folder ? here : devsAround(dirname(folder), devs);
}

const noteFiles = () => globSync("*.json", { cwd: notesDir() }).map((name) => join(notesDir(), name));

/** A note outlives a `kill -9`, and so may a process id. The lock does not. */
function ifRunning(file: string): RunningDev | undefined {
  try {
    const dev: RunningDev = JSON.parse(readFileSync(file, "utf8"));
    return isLocked(dev.state) ? dev : undefined;
  } catch {
    return undefined;
  }
}
