import { Cron } from "croner";
import { messageOf } from "../../contract/errors.ts";
import { printErr } from "../terminal.ts";

/** Runs the Worker's `scheduled` handler and waits for it to finish. */
export async function fireCron(url: string, cron = ""): Promise<void> {
  const response = await fetch(`${url}/cdn-cgi/local/scheduled?${new URLSearchParams({ cron })}`);
  const outcome = await response.text();
  if (!response.ok) throw new Error(`its outcome was "${outcome}"`);
}

/** Fires each Cron Trigger now and on its schedule, which workerd does not do. Returns a function that stops them. */
export function startCronTriggers(url: string, crons: string[]): () => void {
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
