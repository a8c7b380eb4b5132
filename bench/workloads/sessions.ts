import { compare } from "../compare.ts";
import { inspect } from "../inspector.ts";
import { figure, median, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";

/** A thousand of these turns overflow the narrow window several times, and would fit the wide one. */
const WINDOWS = { narrow: 16_000, wide: 200_000 };
const EARLY = 100;
const STRETCH = 25;
const MIB = 2 ** 20;

export const sessions: Workload = async ({ quick }) => {
  const late = quick ? 150 : 1000;
  const rows = [];
  for (const window of Object.values(WINDOWS)) rows.push({ window, ...(await measure(window, late)) });
  return {
    title: `A turn after ${EARLY} and after ${figure(late)} turns`,
    table: [
      [
        "Window",
        "Compactions",
        `At ${EARLY} (ms)`,
        `At ${figure(late)} (ms)`,
        "Ratio",
        "Slowest stretch (ms)",
        `Heap at ${EARLY} (MiB)`,
        `Heap at ${figure(late)} (MiB)`,
      ],
      ...rows.map(({ window, compactions, earlyMs, lateMs, slowestMs, earlyHeap, lateHeap }) => [
        figure(window),
        figure(compactions),
        figure(earlyMs, 1),
        figure(lateMs, 1),
        figure(lateMs / earlyMs, 2),
        figure(slowestMs, 1),
        figure(earlyHeap / MIB, 1),
        figure(lateHeap / MIB, 1),
      ]),
    ],
    figures: Object.fromEntries(rows.map(({ window, ...figures }) => [window, figures])),
  };
};

async function measure(context_window: number, late: number) {
  await using rig = await startRig({ inspect: true });
  using inspector = await inspect(rig);
  const agent = "diarist";
  await rig.addAgent(agent, { context_window });
  let compactions = 0;
  const times: number[] = [];
  async function turn(session: string) {
    const startedAt = performance.now();
    const run = await rig.caller.request("POST /v1/agents/{agent}/runs", {
      params: { agent },
      body: { input: PROMPTS.answer, session },
    });
    if (run.status !== "succeeded") throw new Error(`A turn of ${session} ended as ${run.status}.`);
    return { run, timing: { ms: performance.now() - startedAt } };
  }
  async function heapAfter(turns: number): Promise<number> {
    for (let done = 1; done < turns; done++) {
      const { run, timing } = await turn("long");
      compactions += run.children.length;
      times.push(timing.ms);
    }
    await rig.booked((await turn("long")).run);
    // Taking a snapshot collects the garbage first.
    await inspector.send("HeapProfiler.takeHeapSnapshot");
    return (await inspector.send("Runtime.getHeapUsage")).usedSize;
  }

  const earlyHeap = await heapAfter(EARLY);
  await rig.caller.request("POST /v1/agents/{agent}/sessions/{session}/fork", {
    params: { agent, session: "long" },
    body: { name: "short" },
  });
  const lateHeap = await heapAfter(late - EARLY);
  const sides = ["short", "long"].map((session) => ({ sample: async () => (await turn(session)).timing }));
  const measured = await compare(sides, { warmUp: 2, rounds: 20, block: 2 });
  const [earlyMs = 0, lateMs = 0] = measured.map(({ timings }) => median(timings.map(({ ms }) => ms)));
  const stretches = times
    .slice(EARLY, -STRETCH)
    .map((_, start) => median(times.slice(EARLY + start).slice(0, STRETCH)));
  return { compactions, earlyMs, lateMs, slowestMs: Math.max(...stretches), earlyHeap, lateHeap };
}
