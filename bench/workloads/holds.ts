import { figure, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { timedPost } from "../timed-post.ts";
import { workerdCpuMs } from "../workerd.ts";

const MANY = 32;

export const holds: Workload = async ({ quick }) => {
  await using rig = await startRig({ entry: "loaded.ts" });
  const agents = Array.from({ length: MANY }, (_, index) => `payer-${index}`);
  for (const agent of agents) await rig.addAgent(agent);
  const total = MANY * (quick ? 30 : 200);

  async function measure(callers: number) {
    const [startedAt, cpuBefore] = [performance.now(), workerdCpuMs()];
    const bodies = agents.slice(0, callers).map((agent) => JSON.stringify({ agent, count: total / callers }));
    await Promise.all(bodies.map((body) => timedPost(`${rig.url}/v1/bench/holds`, { headers: {}, body })));
    const perSecond = (1000 * total) / (performance.now() - startedAt);
    return { callers, perSecond, cpuMs: (workerdCpuMs() - cpuBefore) / total };
  }

  await measure(MANY);
  const [alone, together] = [await measure(1), await measure(MANY)];
  return {
    title: "Holds that `Fleet` takes and settles",
    table: [
      ["Agents asking at once", "Holds a second", "CPU a hold (ms)"],
      ...[alone, together].map(({ callers, perSecond, cpuMs }) => [
        figure(callers),
        figure(perSecond),
        figure(cpuMs, 2),
      ]),
    ],
    figures: { per_second: together.perSecond, alone_per_second: alone.perSecond, cpu_ms: together.cpuMs },
  };
};
