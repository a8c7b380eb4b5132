// W1 to W4: the same streamed runs on the floor, on Think and on Holdfast.
import { compare, type Measured, type Plan } from "../compare.ts";
import { contendersOf } from "../contenders.ts";
import { figure, median, percentile, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";

interface Setting {
  input: string;
  /** How many model calls a run must make. */
  calls: number;
  /** A sample is one run of each agent, all at once. */
  agents?: number;
  session?: string;
  plan: Plan;
}

const HEADING = ["Floor", "Think", "Holdfast", "Times the floor", "Times as fast as Think"];
const W1 = { input: PROMPTS.answer, calls: 1 };
const W2 = { input: PROMPTS.readFourTimes, calls: 5 };

const usual = (quick: boolean): Plan =>
  quick ? { warmUp: 120, rounds: 5, block: 12 } : { warmUp: 300, rounds: 10, block: 30 };

export const w1: Workload = ({ quick }) => latency("W1: one turn, 20 text deltas", { ...W1, plan: usual(quick) });

export const w2: Workload = ({ quick }) => latency("W2: five turns, four tool calls", { ...W2, plan: usual(quick) });

export const w3: Workload = ({ quick }) => {
  const plan = { warmUp: quick ? 50 : 300, rounds: 4, block: 10 };
  return latency(`W3: W1 after ${plan.warmUp} turns of one conversation`, { ...W1, session: "long", plan });
};

export const w4: Workload = async ({ quick }) => {
  const agents = 32;
  const plan = quick ? { warmUp: 2, rounds: 1, block: 4 } : { warmUp: 6, rounds: 3, block: 6 };
  const measured = await measure({ ...W2, agents, plan });
  // The mean, since a median would leave out the waves that the deferred work of earlier ones fell on.
  const msARun = (isCounted: (wave: number) => boolean) =>
    measured.map(({ timings }) => {
      const waves = timings.filter((_, wave) => isCounted(wave % plan.block));
      return waves.reduce((sum, { ms }) => sum + ms, 0) / waves.length / agents;
    });
  const perSecond = (times: number[]) => times.map((ms) => 1000 / ms);
  // workerd puts an object to sleep after ten idle seconds, which the other sides' blocks may take.
  const [awake, all] = [msARun((wave) => wave > 0), msARun(() => true)];
  const [floor_per_second, peer_per_second, holdfast_per_second] = perSecond(awake);
  return {
    title: `W4: W2 on ${agents} agents at once`,
    table: [
      [`${plan.rounds * plan.block * agents} runs a side`, ...HEADING],
      row("Runs a second", awake, perSecond(awake)),
      row("The same, with the waves that wake them", all, perSecond(all)),
      row(
        "CPU a run, with deferred work (ms)",
        measured.map(({ cpuMs }) => cpuMs / agents),
      ),
    ],
    figures: { holdfast_per_second, peer_per_second, floor_per_second },
  };
};

async function latency(title: string, setting: Setting) {
  const measured = await measure(setting);
  const whole = measured.map(({ timings }) => timings.map(({ ms }) => ms));
  const firstDelta = measured.map(({ timings }) => timings.flatMap(({ firstDeltaMs }) => firstDeltaMs ?? []));
  const [floor_ms, peer_ms, holdfast_ms] = whole.map(median);
  return {
    title,
    table: [
      [`${setting.plan.rounds * setting.plan.block} runs a side, in ms`, ...HEADING],
      row("Median", whole.map(median)),
      row(
        "95th percentile",
        whole.map((times) => percentile(times, 0.95)),
      ),
      row("To the first delta, median", firstDelta.map(median)),
      row(
        "CPU a run, with deferred work",
        measured.map(({ cpuMs }) => cpuMs),
      ),
    ],
    figures: { holdfast_ms, peer_ms, floor_ms },
  };
}

function row(label: string, times: number[], shown = times): string[] {
  const [floor = Number.NaN, peer = Number.NaN, holdfast = Number.NaN] = times;
  return [label, ...shown.map((value) => figure(value, 1)), figure(holdfast / floor, 2), figure(peer / holdfast, 2)];
}

async function measure({ input, calls, agents: count = 1, session, plan }: Setting): Promise<Measured[]> {
  await using rig = await startRig({ peer: true });
  const agents = Array.from({ length: count }, (_, index) => `agent-${index}`);
  for (const agent of agents) await rig.addAgent(agent);

  const sides = Object.values(contendersOf(rig)).map(({ name, run, clear, settle }) => ({
    prepare: clear && !session ? () => Promise.all(agents.map(clear)) : undefined,
    async sample() {
      const [callsBefore, startedAt] = [rig.model.seen.calls, performance.now()];
      const [first] = await Promise.all(agents.map((agent) => run({ agent, input, session })));
      const made = rig.model.seen.calls - callsBefore;
      if (made !== calls * count) throw new Error(`${name} made ${made} model calls in place of ${calls * count}.`);
      return first && count === 1 ? first : { ms: performance.now() - startedAt };
    },
    settle,
  }));
  return await compare(sides, plan);
}
