import { setTimeout as sleep } from "node:timers/promises";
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
/** Long enough for what a run or a sweep leaves to a timer. */
const LINGER_MS = 2500;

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
    [`Holdfast, W2 and the sweep, mean of ${MEAN_OF}`]: await meanWithSweep(holdfast),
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
  await clear?.(turn.agent);
  await take(url);
  for (let done = 0; done < times; done++) await run(turn);
  await settle?.();
  await sleep(LINGER_MS);
  return take(url);
}

/** The sweep posts charges to the accounts and indexes past runs, for all the runs since the last one. */
async function meanWithSweep({ url, run, settle }: Contender): Promise<Tally> {
  const sweep = () => fetch(`${url}/sweep`).then(() => sleep(LINGER_MS));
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
