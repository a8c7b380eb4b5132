import { setTimeout as sleep } from "node:timers/promises";

/** Decides when a fault strikes, and counts those that did. `life` rises with each start of the process. */
export function createWeather(dice) {
  const weather = {
    life: 0,
    isCalm: true,
    faults: 0,
    strikes(share, purpose) {
      const strikes = !weather.isCalm && dice.chance(share, purpose);
      if (strikes) weather.faults++;
      return strikes;
    },
  };
  return weather;
}

/** Drops and repeats queue messages, and delays or loses the calls, and the replies, between the objects. */
export function disturbMessages({ checkpoints, dice, weather }) {
  let serial = 0;
  checkpoints.on("jobs", "", (jobs) =>
    jobs.flatMap((job) => {
      if (weather.strikes(0.05, `drop/${serial++}`)) return [];
      return weather.strikes(0.15, `repeat/${serial}`) ? [job, job] : [job];
    }),
  );
  for (const place of ["hold", "close", "ledger"].flatMap((call) => [`before ${call}`, `after ${call}`])) {
    checkpoints.on(place, "", async () => {
      if (weather.strikes(0.02, `delay/${serial++}`)) await sleep(dice.below(500, `delay for/${serial}`));
      if (weather.strikes(0.01, `lose/${serial++}`)) throw new Error("Lost.");
      return null;
    });
  }
}
