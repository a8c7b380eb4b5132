import { setTimeout as sleep } from "node:timers/promises";
import { figure, median, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { workerdCpuMs } from "../workerd.ts";

const POLL_MS = 10;
const PATIENCE_MS = 120_000;

export const teams: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const { admin, caller, model } = rig;

  async function measure(listeners: number) {
    const team = `of-${listeners}`;
    const names = Array.from({ length: listeners }, (_, seat) => `${team}-${seat}`);
    for (const name of names) await rig.addAgent(name);
    const members = Object.fromEntries(names.map((name) => [name, { listen: ["all"] }]));
    await admin.request("PUT /v1/teams/{team}", { params: { team }, body: { channels: { all: {} }, members } });

    async function broadcast() {
      const [startedAt, cpuBefore, callsBefore] = [performance.now(), workerdCpuMs(), model.seen.calls];
      const { chain_id: id } = await caller.request("POST /v1/teams/{team}/channels/{channel}/messages", {
        params: { team, channel: "all" },
        body: { content: "Hello." },
      });
      const read = () => caller.request("GET /v1/teams/{team}/chains/{id}", { params: { team, id } });
      // The team is asked only at the end, so that asking adds little to its work.
      while (model.seen.calls < callsBefore + listeners || (await read()).status === "active") {
        if (performance.now() - startedAt > PATIENCE_MS) throw new Error(`The chain ${id} did not end.`);
        await sleep(POLL_MS);
      }
      const taken = { wallMs: performance.now() - startedAt, cpuMs: workerdCpuMs() - cpuBefore };
      const answered = (await read()).runs.filter(({ status }) => status === "succeeded");
      const last = answered.at(-1);
      if (!last || answered.length !== listeners) throw new Error(`${answered.length} of ${listeners} answered.`);
      await rig.booked(last);
      return taken;
    }

    await broadcast();
    const samples = [];
    while (samples.length < (quick ? 2 : 7)) samples.push(await broadcast());
    const [wallMs, cpuMs] = [median(samples.map(({ wallMs }) => wallMs)), median(samples.map(({ cpuMs }) => cpuMs))];
    return { listeners, wallMs, cpuMs };
  }

  const [few, many] = [await measure(10), await measure(quick ? 30 : 100)];
  const growth = many.wallMs / many.listeners / (few.wallMs / few.listeners);
  return {
    title: `One message to ${few.listeners} and to ${many.listeners} listeners`,
    table: [
      ["Listeners", "Time (ms)", "A listener (ms)", "CPU a listener (ms)"],
      ...[few, many].map(({ listeners, wallMs, cpuMs }) => [
        figure(listeners),
        figure(wallMs),
        figure(wallMs / listeners, 1),
        figure(cpuMs / listeners, 1),
      ]),
    ],
    figures: { few_ms: few.wallMs, many_ms: many.wallMs, time_a_listener_ratio: growth },
  };
};
