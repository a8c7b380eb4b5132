import { Cron } from "croner";
import { messageOf } from "../../contract/errors.ts";
import { printErr } from "../terminal.ts";

/** Runs the Worker's `scheduled` handler to its end. */
export async function fireCron(url: string, cron = ""): Promise<void> {
  const response = await fetch(`${url}/cdn-cgi/local/scheduled?${new URLSearchParams({ cron })}`);
  const outcome = await response.text();
  if (!response.ok) throw new Error(`its outcome was "${outcome}"`);
}

/** Fires each Cron Trigger now and then on its schedule, as workerd does not, until the result is called. */
export function keepFiring(url: string, crons: string[]): () => void {
  const jobs = crons.map((cron) => {
    const job: Cron = new Cron(cron, { utcOffset: 0 }, () =>
      fireCron(url, cron).catch((error: unknown) => {
        if (!job.isStopped()) printErr(`The Cron Trigger failed: ${messageOf(error)}`);
      }),
    );
    void job.trigger();
    return job;
  });
  return () => {
    for (const job of jobs) job.stop();
  };
}
