import { randomInt } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { storm } from "./storm.ts";
import { countsOf, findViolations } from "./verdict.ts";

const MAX_SHOWN = 10;

const atLeast = (least) => (text) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
};

const options = new Command("npm run storm --")
  .description(
    "Stress-test a local Holdfast with kills and injected faults, and check its invariants. See docs/storm.md.",
  )
  .option("--seed <number>", "chooses the work and the faults (default: a random one)", atLeast(0))
  .option("--runs <number>", "jobs to submit; their children and the schedule add more runs", atLeast(1), 5000)
  .option("--kills <number>", "times to kill the process", atLeast(0), 100)
  .option("--keep", "keep the evidence and the log even if there is no violation")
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
const violations = findViolations(evidence);

for (const [invariant, group] of Map.groupBy(violations, (violation) => violation.invariant)) {
  for (const { detail } of group.slice(0, MAX_SHOWN)) console.log(`VIOLATION ${invariant}: ${detail}`);
  if (group.length > MAX_SHOWN) console.log(`VIOLATION ${invariant}: and ${group.length - MAX_SHOWN} more`);
}
if (violations.length > 0 || keep) {
  const folder = mkdtempSync(join(tmpdir(), `holdfast-storm-${seed}-`));
  writeFileSync(join(folder, "evidence.json"), JSON.stringify({ violations, ...evidence }));
  writeFileSync(join(folder, "holdfast.log"), log);
  console.log(`The evidence and Holdfast's log are in ${folder}`);
}

const counts = { seed, ...countsOf(evidence), seconds: Math.round(process.uptime()), violations: violations.length };
console.log(
  Object.entries(counts)
    .map(([name, count]) => `${name}=${count}`)
    .join(" "),
);
process.exitCode = violations.length > 0 ? 1 : 0;
