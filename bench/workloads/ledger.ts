import { figure, median, type Workload } from "../report.ts";
import { startRig } from "../rig.ts";
import { timedPost } from "../timed-post.ts";

const RUNS_A_WRITE = 1000;
const DAY_MS = 86_400_000;

/** The values are those of `workers/past-run.ts`. */
const RUN_FILTERS = [
  {},
  { agent: "agent-1" },
  { status: "failed" },
  { trigger: "webhook" },
  { parent_run_id: "agent-0.0" },
  { session: "session-3" },
  { agent: "agent-0", status: "failed" },
  { agent: "agent-0", status: "timed_out" },
  { status: "succeeded", trigger: "cron" },
] as const;

const timeAgo = (days: number) => new Date(Date.now() - days * DAY_MS).toISOString();

export const ledger: Workload = async ({ quick }) => {
  await using rig = await startRig({ entry: "loaded.ts" });
  const { admin } = rig;
  const total = quick ? 10_000 : 100_000;
  for (let from = 0; from < total; from += RUNS_A_WRITE) {
    const body = JSON.stringify({ from, count: RUNS_A_WRITE, of: total });
    await timedPost(`${rig.url}/v1/bench/ledger`, { headers: {}, body });
  }

  const results: { label: string; items: number; ms: number }[] = [];
  async function measure(label: string, read: () => Promise<{ items: unknown[] }>) {
    const { items } = await read();
    const times: number[] = [];
    while (times.length < (quick ? 5 : 15)) {
      const startedAt = performance.now();
      await read();
      times.push(performance.now() - startedAt);
    }
    results.push({ label, items: items.length, ms: median(times) });
  }

  const labelOf = (path: string, query: Record<string, string>) =>
    `\`${[path, String(new URLSearchParams(query))].filter(Boolean).join("?")}\``;
  for (const query of RUN_FILTERS)
    await measure(labelOf("/v1/runs", query), () => admin.request("GET /v1/runs", { query }));

  let cursor: string | undefined;
  for (let page = 0; page < 10; page++)
    cursor = (await admin.request("GET /v1/runs", { query: { cursor, limit: 500 } })).next_cursor ?? undefined;
  await measure("`/v1/runs`, 5,000 runs in", () => admin.request("GET /v1/runs", { query: { cursor } }));

  for (const group_by of ["day", "agent", "model", "trigger"] as const)
    await measure(labelOf("/v1/costs", { group_by }), () => admin.request("GET /v1/costs", { query: { group_by } }));
  const costs = (query: { agent?: string; from?: string }) => () => admin.request("GET /v1/costs", { query });
  await measure("`/v1/costs?agent=agent-1`", costs({ agent: "agent-1" }));
  await measure("`/v1/costs`, from a day a week ago", costs({ from: timeAgo(7).slice(0, "YYYY-MM-DD".length) }));
  await measure("`/v1/costs`, from a time a day ago", costs({ from: timeAgo(1) }));

  return {
    title: `Reading a ledger of ${figure(total)} runs`,
    table: [
      ["Request", "Items", "Median (ms)"],
      ...results.map(({ label, items, ms }) => [label, figure(items), figure(ms, 1)]),
    ],
    figures: { runs: total, ms: Object.fromEntries(results.map(({ label, ms }) => [label.replaceAll("`", ""), ms])) },
  };
};
