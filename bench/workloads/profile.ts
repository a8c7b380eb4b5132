import { writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { contendersOf } from "../contenders.ts";
import { inspect } from "../inspector.ts";
import { figure, type Workload } from "../report.ts";
import { type Rig, startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";

const SAMPLE_US = 200;
const SHOWN = 12;
const NOT_WORK = ["(idle)", "(program)"];

/** Where Holdfast's isolate spends a W2 run. The whole profile is saved for Chrome's DevTools. */
export const profile: Workload = async ({ quick }) => {
  await using rig = await startRig({ inspect: true });
  const turn = { agent: "profiled", input: PROMPTS.readFourTimes };
  await rig.addAgent(turn.agent);
  const { holdfast } = contendersOf(rig);
  const runs = quick ? 50 : 300;
  async function work() {
    for (let done = 0; done < runs; done++) await holdfast.run(turn);
    await holdfast.settle?.();
  }

  await work();
  const taken = await record(rig, work);
  const file = join(tmpdir(), "holdfast-w2.cpuprofile");
  writeFileSync(file, JSON.stringify(taken));
  console.error(`The profile is in ${file}.`);

  const nodes = taken.nodes.filter(({ callFrame }) => !NOT_WORK.includes(callFrame.functionName));
  const hitsOf = (some: Profiler.ProfileNode[]) => some.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);
  const shares = [...Map.groupBy(nodes, ({ callFrame }) => callFrame.functionName || "(anonymous)")]
    .map(([name, own]) => ({ name, share: hitsOf(own) / hitsOf(nodes) }))
    .sort((a, b) => b.share - a.share)
    .slice(0, SHOWN);
  return {
    title: "Where a W2 run spends its time",
    table: [
      ["Function", "Own share of the samples"],
      ...shares.map(({ name, share }) => [`\`${name}\``, `${figure(100 * share, 1)}%`]),
    ],
    figures: Object.fromEntries(shares.map(({ name, share }) => [name, share])),
  };
};

async function record(rig: Rig, work: () => Promise<void>): Promise<Profiler.Profile> {
  using inspector = await inspect(rig);
  const { send } = inspector;
  await send("Profiler.enable");
  await send("Profiler.setSamplingInterval", { interval: SAMPLE_US });
  await send("Profiler.start");
  await work();
  const { profile } = await send("Profiler.stop");
  return profile;
}
