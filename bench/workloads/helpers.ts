import { LIMITS } from "../../src/contract/limits.ts";
import { figure, growthReport, median, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";
import { workerdCpuMs } from "../workerd.ts";

const HELPERS = 200;
const CALL_MS = 200;
const AT_ONCE = 50;
const IDEAL_MS = (HELPERS / AT_ONCE) * CALL_MS;

export const helpers: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const params = { agent: "foreman" };
  await rig.addAgent(params.agent);
  const body = { prompts: Array.from({ length: HELPERS }, () => PROMPTS.slow(CALL_MS)), max_concurrent: AT_ONCE };

  async function batch() {
    const [startedAt, cpuBefore] = [performance.now(), workerdCpuMs()];
    const run = await rig.caller.request("POST /v1/agents/{agent}/helpers", { params, body });
    const wallMs = performance.now() - startedAt;
    const answered = run.results?.filter(({ status }) => status === "succeeded").length;
    if (answered !== HELPERS) throw new Error(`Only ${answered} helpers answered, in a batch that is ${run.status}.`);
    await rig.booked(run);
    return { wallMs, cpuMs: workerdCpuMs() - cpuBefore };
  }

  const first = await batch();
  const later = [];
  while (later.length < (quick ? 3 : 7)) later.push(await batch());
  const warm = { wallMs: median(later.map(({ wallMs }) => wallMs)), cpuMs: median(later.map(({ cpuMs }) => cpuMs)) };

  const row = (label: string, { wallMs, cpuMs }: typeof first) => [
    label,
    figure(IDEAL_MS),
    figure(wallMs),
    figure(wallMs / IDEAL_MS, 2),
    figure(cpuMs),
  ];
  const { mostAtOnce } = rig.model.seen;
  return {
    title: `${HELPERS} helpers of ${CALL_MS} ms each, ${AT_ONCE} at once`,
    table: [
      [`The provider saw up to ${mostAtOnce} at once`, "Ideal (ms)", "Holdfast (ms)", "Ratio", "CPU (ms)"],
      row("The first batch after a start", first),
      row(`Median of the next ${later.length}`, warm),
    ],
    figures: {
      holdfast_ms: warm.wallMs,
      ideal_ms: IDEAL_MS,
      first_ms: first.wallMs,
      cpu_ms: warm.cpuMs,
      most_at_once: mostAtOnce,
    },
  };
};

export const batches: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const params = { agent: "foreman" };
  await rig.addAgent(params.agent, { budget: { per_run_usd: LIMITS.capUsd } });

  async function batch(size: number) {
    const body = { prompts: Array<string>(size).fill(PROMPTS.answer), max_concurrent: AT_ONCE, wait_s: LIMITS.waitS };
    const [startedAt, cpuBefore] = [performance.now(), workerdCpuMs()];
    const run = await rig.caller.request("POST /v1/agents/{agent}/helpers", { params, body });
    const ms = performance.now() - startedAt;
    if (run.status !== "succeeded" || run.warnings.length > 0) throw new Error(`A batch of ${size} is ${run.status}.`);
    await rig.booked(run);
    const cpuMs = workerdCpuMs() - cpuBefore;

    const replayedAt = performance.now();
    let answers = 0;
    for await (const { event } of rig.caller.events(run.id)) if (event === "model.ended") answers++;
    if (answers !== size) throw new Error(`A batch of ${size} replays ${answers} answers.`);
    return { batch: ms, cpu: cpuMs, replay: performance.now() - replayedAt };
  }

  const [few, many] = quick ? [20, 200] : [100, 1000];
  await batch(2 * few);
  const rounds: Awaited<ReturnType<typeof batch>>[][] = [];
  while (rounds.length < (quick ? 1 : 3)) rounds.push([await batch(few), await batch(many)]);

  const labels = [
    ["batch", "From request to reply"],
    ["cpu", "CPU, until the ledger has it"],
    ["replay", "Replaying its events"],
  ] as const;
  return growthReport({
    title: "Ten times the helpers",
    heading: [`Median of ${rounds.length}`, `${few} helpers`, `${figure(many)} helpers`],
    rows: labels.map(([key, label]) => {
      const [fewMs = 0, manyMs = 0] = [0, 1].map((side) => median(rounds.flatMap((round) => round[side]?.[key] ?? [])));
      return { key, label, fewMs, manyMs };
    }),
  });
};
