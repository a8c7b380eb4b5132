import pMap from "p-map";
import { fireCron } from "../../src/cli/dev/cron.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { figure, growthReport, median, type Workload } from "../report.ts";
import { type Rig, startRig } from "../rig.ts";
import { PROMPTS } from "../task.ts";
import { timedPost } from "../timed-post.ts";

const ADDED_AT_ONCE = 8;

const nameOf = (number: number) => `agent-${number}`;
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, offset) => from + offset);

function expectThat(isDone: boolean, what: string): void {
  if (!isDone) throw new Error(`${what} did not give what it should.`);
}

/** What `dashboard/src/pages/home/` asks for. */
function readHome({ admin }: Rig) {
  async function allBudgets(cursor?: string): Promise<void> {
    const { next_cursor } = await admin.request("GET /v1/budgets", { query: { limit: LIMITS.pageSize, cursor } });
    if (next_cursor) await allBudgets(next_cursor);
  }
  const statuses = [undefined, "running", "waiting", "queued"] as const;
  return Promise.all([
    admin.request("GET /v1/settings"),
    admin.request("GET /v1/budget"),
    admin.request("GET /v1/costs", { query: { from: new Date().toISOString().slice(0, "YYYY-MM-DD".length) } }),
    admin.request("GET /v1/approvals", { query: { status: "pending" } }),
    admin.request("GET /v1/schedules", { query: { health: "unhealthy" } }),
    admin.request("GET /v1/alerts", { query: { needs_attention: "true", limit: LIMITS.pageSize } }),
    ...statuses.map((status) => admin.request("GET /v1/runs", { query: { status, limit: 10 } })),
    allBudgets(),
  ]);
}

function requestsTo(rig: Rig, { size, candidates }: { size: number; candidates: string[] }) {
  const { admin, caller, token, url } = rig;
  const input = PROMPTS.answer;
  return {
    async "A run of one turn"() {
      const run = await caller.request("POST /v1/agents/{agent}/runs", {
        params: { agent: nameOf(0) },
        body: { input },
      });
      expectThat(run.status === "succeeded", "A run");
    },
    async "A goal"() {
      const run = await caller.request("POST /v1/goals", { body: { input: `${input} topic-1`, agents: candidates } });
      expectThat(run.status === "succeeded" && run.agent === nameOf(1), "A goal");
    },
    "A page of `/v1/agents`": () => admin.request("GET /v1/agents", { query: { limit: candidates.length } }),
    "The reads of the dashboard's home page": () => readHome(rig),
    "The Cron Trigger's sweep": () => fireCron(url),
    async "`/v1/models`, with all agents"() {
      expectThat((await caller.request("GET /v1/models")).data.length === size, "/v1/models");
    },
    async "`tools/list` of `/mcp`, with all agents"() {
      const accept = "application/json, text/event-stream";
      const { text } = await timedPost(`${url}/mcp`, {
        headers: { authorization: `Bearer ${token}`, accept, "content-type": "application/json" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
      });
      expectThat(text.includes(`"${nameOf(size - 1)}"`), "/mcp");
    },
  };
}

export const agents: Workload = async ({ quick }) => {
  await using rig = await startRig();
  const [few, many, samples] = quick ? [10, 100, 5] : [100, 1000, 15];
  const candidates = range(0, few).map(nameOf);

  async function measureAt(size: number, from: number): Promise<Map<string, number>> {
    const add = (number: number) =>
      rig.addAgent(nameOf(number), { description: `Answers about topic ${number}`, keywords: [`topic-${number}`] });
    await pMap(range(from, size), add, { concurrency: ADDED_AT_ONCE });

    const medians = new Map<string, number>();
    for (const [label, request] of Object.entries(requestsTo(rig, { size, candidates }))) {
      const times: number[] = [];
      while (times.length < 2 * samples) {
        const startedAt = performance.now();
        await request();
        times.push(performance.now() - startedAt);
      }
      // The first half warms up.
      medians.set(label, median(times.slice(samples)));
    }
    return medians;
  }

  const [before, after] = [await measureAt(few, 0), await measureAt(many, few)];
  return growthReport({
    title: "Ten times the agents",
    heading: [`Median of ${samples}`, `${few} agents`, `${figure(many)} agents`],
    rows: [...before].map(([label, fewMs]) => ({ key: label, label, fewMs, manyMs: after.get(label) ?? Number.NaN })),
  });
};
