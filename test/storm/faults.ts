import { setTimeout as sleep } from "node:timers/promises";

/** Decides when to inject a fault, and counts them. `generation` increases each time the process restarts. */
export function createFaultInjector(rng) {
  const faults = {
    generation: 0,
    isPaused: true,
    count: 0,
    shouldInject(probability, key) {
      const isFault = !faults.isPaused && rng.chance(probability, key);
      if (isFault) faults.count++;
      return isFault;
    },
  };
  return faults;
}

/** Drops and duplicates queue messages, and delays or loses requests and replies between Durable Objects. */
export function injectMessageFaults({ checkpoints, rng, faults }) {
  let serial = 0;
  checkpoints.on("jobs", "", (jobs) =>
    jobs.flatMap((job) => {
      if (faults.shouldInject(0.05, `drop/${serial++}`)) return [];
      return faults.shouldInject(0.15, `repeat/${serial}`) ? [job, job] : [job];
    }),
  );
  for (const checkpoint of ["hold", "close", "ledger"].flatMap((call) => [`before ${call}`, `after ${call}`])) {
    checkpoints.on(checkpoint, "", async () => {
      if (faults.shouldInject(0.02, `delay/${serial++}`)) await sleep(rng.below(500, `delay for/${serial}`));
      if (faults.shouldInject(0.01, `lose/${serial++}`)) throw new Error("Lost.");
      return null;
    });
  }
}
