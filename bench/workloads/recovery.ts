import { setTimeout as sleep } from "node:timers/promises";
import { figure, median, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";
import { timedPost } from "../timed-post.ts";
import { workerdPids } from "../workerd.ts";

const POLL_MS = 5;
const GIVE_UP_MS = 90_000;
const AGENT = "survivor";

const SIDES = [
  { key: "holdfast_ms", label: "Holdfast", path: `/v1/agents/${AGENT}/runs` },
  { key: "peer_submit_ms", label: "Think, a submitted turn", path: `/think/peer/${AGENT}/submit` },
  { key: "peer_stream_ms", label: "Think, a streamed turn", path: `/think/peer/${AGENT}/runs` },
];

export const recovery: Workload = async ({ quick }) => {
  const kills = quick ? 1 : 3;
  const results = [];
  for (const side of SIDES) {
    const times: number[] = [];
    while (times.length < kills) times.push(await timeToResume(side.path));
    results.push({ ...side, ms: median(times) });
  }
  return {
    title: "From `kill -9` to work resuming",
    table: [
      [`Median of ${kills}`, "Until the model is called again (ms)"],
      ...results.map(({ label, ms }) => [label, figure(ms)]),
    ],
    figures: Object.fromEntries(results.map(({ key, ms }) => [key, ms])),
  };
};

/** Kills workerd during a model call. Miniflare starts it again, and nothing is sent to it after that. */
async function timeToResume(path: string): Promise<number> {
  await using rig = await startRig({ peer: true });
  await rig.addAgent(AGENT);
  async function called(times: number) {
    const giveUpAt = performance.now() + GIVE_UP_MS;
    while (rig.model.seen.calls < times) {
      if (performance.now() > giveUpAt) throw new Error(`The model never got call ${times} of ${path}.`);
      await sleep(POLL_MS);
    }
  }

  const request = {
    headers: { authorization: `Bearer ${rig.token}` },
    body: JSON.stringify({ input: PROMPTS.slow(GIVE_UP_MS) }),
  };
  // The kill cuts this request off.
  timedPost(rig.url + path, request).catch(() => {});
  await called(1);

  const [pid] = workerdPids();
  if (!pid) throw new Error("This needs Linux, to find workerd's process.");
  const killedAt = performance.now();
  process.kill(pid, "SIGKILL");
  await called(2);
  return performance.now() - killedAt;
}
