import { randomUUID } from "node:crypto";
import { sign } from "@octokit/webhooks-methods";
import { compare, type Measured } from "../compare.ts";
import { figure, percentile, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS, WORDS } from "../task.ts";
import { timedPost } from "../timed-post.ts";

const HOUR_MS = 3_600_000;

export const webhooks: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const [name, secret] = ["HOOK_SECRET", randomUUID()];
  await rig.admin.request("PUT /v1/secrets/{name}", { params: { name }, body: { value: secret } });
  const plan = quick ? { warmUp: 50, rounds: 2, block: 100 } : { warmUp: 300, rounds: 10, block: 100 };

  async function deliver(path: string) {
    const id = randomUUID();
    const body = JSON.stringify({ action: "opened", issue: { id, body: WORDS.join("").repeat(10) } });
    const headers = {
      "x-github-event": "issues",
      "x-github-delivery": id,
      "x-hub-signature-256": await sign(secret, body),
    };
    return timedPost(rig.url + path, { headers, body });
  }

  /** An idle agent starts each run as it accepts it. A busy one is stuck in its first, and queues the rest. */
  async function measure(agent: "idle" | "busy") {
    const input = agent === "idle" ? PROMPTS.answer : PROMPTS.slow(HOUR_MS);
    await rig.addAgent(agent, { webhooks: { issues: { scheme: "github", secret: name, input } } });
    let id = "";
    async function sample() {
      const { ms, text } = await deliver(`/hooks/${agent}/issues`);
      const { run_id } = JSON.parse(text);
      if (!run_id || run_id === id) throw new Error(`A delivery started no run: ${text}`);
      id = run_id;
      if (agent === "idle") await rig.caller.request("GET /v1/runs/{id}", { params: { id }, query: { wait_s: 60 } });
      return { ms };
    }
    const settle = () => rig.booked({ agent, id, status: agent === "idle" ? "succeeded" : "queued" });
    const [floor, holdfast] = await compare(
      [{ sample: () => deliver(`/floor/${agent}/rows`) }, { sample, settle }],
      plan,
    );
    return {
      holdfast_ms: at(0.5, holdfast),
      floor_ms: at(0.5, floor),
      holdfast_p99_ms: at(0.99, holdfast),
      floor_p99_ms: at(0.99, floor),
    };
  }

  const figures = { idle: await measure("idle"), busy: await measure("busy") };
  return {
    title: "Accepting a webhook",
    table: [
      [`${plan.rounds * plan.block} deliveries a side`, "Floor (ms)", "Holdfast (ms)", "Ratio"],
      ...Object.entries(figures).flatMap(([agent, times]) => [
        [`The agent is ${agent}, median`, ...compared(times.floor_ms, times.holdfast_ms)],
        [`The agent is ${agent}, 99th percentile`, ...compared(times.floor_p99_ms, times.holdfast_p99_ms)],
      ]),
    ],
    figures,
  };
};

const at = (share: number, side: Measured | undefined) => percentile(side?.timings.map(({ ms }) => ms) ?? [], share);

const compared = (floorMs: number, holdfastMs: number) => [
  figure(floorMs, 1),
  figure(holdfastMs, 1),
  figure(holdfastMs / floorMs, 2),
];
