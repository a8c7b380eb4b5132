import { LIMITS } from "../../src/contract/limits.ts";
import { figure, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";

const RUNS = 200;
const CALL_MS = 50;

/** Enough for about half of the runs, and for only a few worst cases at once. */
const CAP_USD = 0.04;

export const race: Workload = async () => {
  await using rig = await startRig();
  const params = { agent: "racer" };
  await rig.addAgent(params.agent, { max_concurrent_runs: RUNS, budget: { daily_usd: CAP_USD } });

  const body = { input: PROMPTS.slow(CALL_MS), wait_s: LIMITS.waitS };
  const startedAt = performance.now();
  const runs = await Promise.all(
    Array.from({ length: RUNS }, () => rig.caller.request("POST /v1/agents/{agent}/runs", { params, body })),
  );
  const wallMs = performance.now() - startedAt;

  const succeeded = runs.filter(({ status }) => status === "succeeded").length;
  const skipped = runs.filter(({ error }) => error?.code === "budget_exceeded").length;
  if (succeeded + skipped < RUNS || skipped === 0)
    throw new Error(`That was no race for the cap: ${succeeded} runs succeeded, and it stopped ${skipped}.`);

  const billUsd = rig.model.seen.billNanos / 1e9;
  const overshootUsd = Math.max(0, billUsd - CAP_USD);
  const { daily } = await rig.admin.request("GET /v1/agents/{agent}/budget", { params });
  return {
    title: `${RUNS} runs race for one cap`,
    table: [
      ["Measure", "Value"],
      ["Daily cap", `$${figure(CAP_USD, 6)}`],
      ["The provider's bill", `$${figure(billUsd, 6)}`],
      ["Holdfast's account", `$${figure(daily.spent_usd, 6)}`],
      ["Overshoot", `$${figure(overshootUsd, 6)}`],
      ["Share of the cap used", `${figure((100 * billUsd) / CAP_USD, 1)}%`],
      ["Runs that succeeded", figure(succeeded)],
      ["Runs that the cap stopped", figure(skipped)],
      ["Until all had ended", `${figure(wallMs)} ms`],
    ],
    figures: { overshoot_usd: overshootUsd, share_used: billUsd / CAP_USD, succeeded, skipped, wall_ms: wallMs },
  };
};
