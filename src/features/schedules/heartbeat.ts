import { fillSecrets } from "../../config/templates.ts";
import { messageOf } from "../../contract/errors.ts";
import { type AgentHost, fetchBounded, hideSecrets, readSecrets } from "../../core/index.ts";

/** A later ping would tell the monitor that all is well when it may no longer be. */
const FRESH_FOR_MS = 10 * 60_000;
const TIMEOUT_S = 10;

export interface Beat {
  at: number;
}

export function heartbeatOf(host: AgentHost, schedule: string): string | undefined {
  return host.files.exists ? host.specIfValid()?.schedules[schedule]?.heartbeat : undefined;
}

/** Tells an outside monitor of a schedule's latest success. Throws to be tried again. */
export async function sendHeartbeat(host: AgentHost, schedule: string, beats: Beat[]): Promise<void> {
  const { files, now } = host;
  const { secrets, fetch } = host.platform;
  const written = heartbeatOf(host, schedule);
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
    throw new Error(`The heartbeat of ${host.agent}/${schedule} failed. ${hideSecrets(messageOf(error), values)}`);
  }
}
