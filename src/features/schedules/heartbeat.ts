import { fillSecrets } from "../../config/templates.ts";
import { messageOf } from "../../contract/errors.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { specIfValid } from "../../core/runs/setup.ts";
import { fetchBounded } from "../../core/tools/fetch.ts";
import { hideSecrets, readSecrets } from "../../core/tools/secrets.ts";

/** A later ping would tell the monitor that all is well when it may no longer be. */
const FRESH_FOR_MS = 10 * 60_000;
const TIMEOUT_S = 10;

export interface Beat {
  at: number;
}

export function heartbeatOf(runtime: Runtime, schedule: string): string | undefined {
  return runtime.files.exists ? specIfValid(runtime)?.schedules[schedule]?.heartbeat : undefined;
}

/** Tells an outside monitor of a schedule's latest success. Throws to be tried again. */
export async function sendHeartbeat(runtime: Runtime, schedule: string, beats: Beat[]): Promise<void> {
  const { files, secrets, fetch, now } = runtime;
  const written = heartbeatOf(runtime, schedule);
  if (written === undefined || beats.every(({ at }) => now() - at > FRESH_FOR_MS)) return;

  const values = await readSecrets(files.spec, (name) => secrets.read(name));
  try {
    const request = { url: new URL(fillSecrets(written, values)), method: "GET", headers: new Headers() };
    const { status } = await fetchBounded(request, {
      fetch,
      signal: new AbortController().signal,
      timeoutS: TIMEOUT_S,
    });
    if (status >= 300) throw new Error(`It answered ${status}.`);
  } catch (error) {
    throw new Error(`The heartbeat of ${runtime.agent}/${schedule} failed. ${hideSecrets(messageOf(error), values)}`);
  }
}
