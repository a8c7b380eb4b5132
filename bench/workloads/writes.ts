import { setTimeout as sleep } from "node:timers/promises";
import { fireCron } from "../../src/cli/dev/cron.ts";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { type Contender, contendersOf, type Turn } from "../contenders.ts";
import { dollarsPerThousand } from "../platform-cost.ts";
import { figure, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { STORES, type Tally } from "../tally.ts";
import { PROMPTS } from "../task.ts";

const agent = "diarist";
const W1 = { agent, input: PROMPTS.answer };
const W2 = { agent, input: PROMPTS.readFourTimes };
const TURN = { ...W1, session: "diary" };
const MEAN_OF = 200;
/** The Cron Trigger fires at the top of each minute, and a tally of one run keeps this far from it. */
const CLEAR_OF_CRON_MS = 4000;

export const writes: Workload = async ({ quick }) => {
  await using rig = await startRig({ entry: "metered.ts", peer: true, metered: true });
  await rig.addAgent(agent);
  const { floor, peer, holdfast } = contendersOf(rig);
  const late = quick ? 100 : 1000;

  // An agent's first runs also make its tables and store its prompt.
  for (const contender of [floor, peer, holdfast]) await tallyOf(contender, W2, 2);
  const tallies = {
    "Floor, W2": await tallyOf(floor, W2),
    "Think, W1": await tallyOf(peer, W1),
    "Think, W2": await tallyOf(peer, W2),
    "Holdfast, W1": await tallyOf(holdfast, W1),
    "Holdfast, W2": await tallyOf(holdfast, W2),
    "Holdfast, turn 1 of a session": await tallyOf(holdfast, TURN),
    [`Holdfast, turn ${figure(late)}`]: await tallyOf(holdfast, TURN, late - 2).then(() => tallyOf(holdfast, TURN)),
    [`Holdfast, W2 and the sweep, mean of ${MEAN_OF}`]: await meanWithSweep(holdfast, rig.url),
  };

  const row = ([label, tally]: [string, Tally]) => [
    label,
    ...STORES.map((store) => `${figure(tally.written[store].rows)} / ${figure(tally.written[store].bytes)}`),
    figure(tally.alarms),
    ...(label.startsWith(holdfast.name) ? [figure(tally.calls), figure(dollarsPerThousand(tally), 3)] : ["n/a", "n/a"]),
  ];
  return {
    title: "Rows / bytes written a run",
    table: [["Run", ...STORES, "Alarms set", "Calls to objects", "$ for 1,000"], ...Object.entries(tallies).map(row)],
    figures: tallies,
  };
};

/** All that some runs write, with what they defer. */
async function tallyOf({ url, run, clear, settle }: Contender, turn: Turn, times = 1): Promise<Tally> {
  const untilCronMs = MINUTE_MS - (Date.now() % MINUTE_MS);
  if (Math.min(untilCronMs, MINUTE_MS - untilCronMs) < CLEAR_OF_CRON_MS) await sleep(2 * CLEAR_OF_CRON_MS);
  await clear?.(turn.agent);
  await take(url);
  for (let done = 0; done < times; done++) await run(turn);
  await settle?.();
  return take(url);
}

/** The sweep posts charges to the accounts and indexes past runs, for all the runs since the last one. */
async function meanWithSweep({ url, run, settle }: Contender, origin: string): Promise<Tally> {
  const sweep = () => fireCron(origin).then(() => sleep(CLEAR_OF_CRON_MS));
  await sweep();
  await take(url);
  for (let done = 0; done < MEAN_OF; done++) await run(W2);
  await settle?.();
  await sweep();
  return take(url, MEAN_OF);
}

async function take(url: string, runs = 1): Promise<Tally> {
  const text = await (await fetch(`${url}/tally`)).text();
  return JSON.parse(text, (_key, value) => (typeof value === "number" ? value / runs : value));
}
