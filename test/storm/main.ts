import { randomInt } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { storm } from "./storm.ts";
import { breachesIn, countsOf } from "./verdict.ts";

const SHOWN = 10;

const atLeast = (least) => (text) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
};

const options = new Command("npm run storm --")
  .description("Work a local Holdfast through kills and faults, and check its promises. See docs/storm.md.")
  .option("--seed <number>", "chooses the work and the faults (default: a random one)", atLeast(0))
  .option("--runs <number>", "jobs to submit; their children and the schedule add more runs", atLeast(1), 5000)
  .option("--kills <number>", "times to kill the process", atLeast(0), 100)
  .option("--keep", "keep the evidence and the log even if there is no breach")
  .addHelpText("after", "\nExample:\n  npm run storm -- --seed 7 --runs 300 --kills 10")
  .parse()
  .opts();
const { seed = randomInt(1e9), runs, kills, keep } = options;

console.log(`To repeat: npm run storm -- --seed ${seed} --runs ${runs} --kills ${kills}`);
const onKill = (now) => console.error(`kill ${now.kills} of ${kills}, after ${now.accepted} of ${runs} jobs`);
const interrupt = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interrupt.abort());
const { log, ...evidence } = await storm({ seed, runs, kills, onKill, signal: interrupt.signal }).catch((error) => {
  console.error(interrupt.signal.aborted ? "Interrupted: there is no verdict." : error);
  process.exit(2);
});
const breaches = breachesIn(evidence);

for (const [invariant, own] of Map.groupBy(breaches, (breach) => breach.invariant)) {
  for (const { detail } of own.slice(0, SHOWN)) console.log(`BREACH ${invariant}: ${detail}`);
  if (own.length > SHOWN) console.log(`BREACH ${invariant}: and ${own.length - SHOWN} more`);
}
if (breaches.length > 0 || keep) {
  const folder = mkdtempSync(join(tmpdir(), `holdfast-storm-${seed}-`));
  writeFileSync(join(folder, "evidence.json"), JSON.stringify({ breaches, ...evidence }));
  writeFileSync(join(folder, "holdfast.log"), log);
  console.log(`The evidence and Holdfast's log are in ${folder}`);
}

const counts = { seed, ...countsOf(evidence), seconds: Math.round(process.uptime()), breaches: breaches.length };
console.log(
  Object.entries(counts)
    .map(([name, count]) => `${name}=${count}`)
    .join(" "),
);
process.exitCode = breaches.length > 0 ? 1 : 0;
