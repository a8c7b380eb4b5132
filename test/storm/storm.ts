import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { newKey } from "../features/webhooks/sender.ts";
import { startCheckpoints } from "../support/checkpoints.ts";
import { startInstance } from "../support/instance.ts";
import { cappedAgentsFor, createAgents, noonZone, SCHEDULE_PATH } from "./agents.ts";
import { createApi } from "./api.ts";
import { collectEvidence, waitUntilIdle } from "./evidence.ts";
import { createFaultInjector, injectMessageFaults } from "./faults.ts";
import { startProvider } from "./provider.ts";
import { createRng } from "./rng.ts";
import { jobOf } from "./tags.ts";
import { startToolServer } from "./tool-server.ts";
import { commitFiles, decideApprovals, generateJobs, submit } from "./work.ts";

const CLIENTS = 24;

/** All state is in workerd and the launcher is slow to start, so only every tenth kill includes the launcher. */
const LAUNCHER_EVERY = 10;

/** Starts a Holdfast, runs the workload with faults and kills, and returns the evidence for verdict.ts. */
export async function storm({
  seed,
  runs,
  kills,
  onKill = () => {},
  signal: interrupt = new AbortController().signal,
}) {
  await using stack = new AsyncDisposableStack();
  const rng = createRng(seed);
  const faults = createFaultInjector(rng);
  const approved = new Set();
  const provider = stack.adopt(await startProvider({ rng, faults }), ({ close }) => close());
  const tools = stack.adopt(await startToolServer({ rng, faults, approved }), ({ close }) => close());
  const checkpoints = stack.adopt(await startCheckpoints(), ({ close }) => close());
  const holdfast = await startInstance({
    provider,
    program: [join(import.meta.dirname, "../support/faulty-launcher.ts")],
    env: { CHECKPOINTS_URL: checkpoints.url },
    settings: { timezone: noonZone(), budget: { daily_usd: null } },
  });
  stack.defer(holdfast.stop);
  const finished = stack.adopt(new AbortController(), (controller) => controller.abort());
  const signal = AbortSignal.any([finished.signal, interrupt]);

  const api = createApi({ url: holdfast.url, token: holdfast.adminToken, faults, signal });
  const cappedAgents = cappedAgentsFor(runs);
  const jobs = generateJobs({ runs, rng, cappedAgents });
  const context = { api, rng, faults, approved, cappedAgents, jobs, signal, hookKey: newKey(), toolsUrl: tools.url };
  const seen = { accepted: 0, commits: [], observedEndings: {}, slots: {} };
  await createAgents(context);
  injectMessageFaults({ checkpoints, rng, faults });

  async function runWorkload() {
    faults.isPaused = false;
    await Promise.all([
      pMap(jobs, (job) => runJob(job, context, seen), { concurrency: CLIENTS }),
      killAtRandom({ holdfast, provider, kills, onKill }, context, seen),
    ]);
    faults.isPaused = true;
    await api.post(`${SCHEDULE_PATH}/pause`);
    await waitUntilIdle(context);
    await recordSlots(context, seen);
  }
  await Promise.race([
    runWorkload(),
    repeat(() => decideApprovals(context), 200, signal),
    repeat(() => recordSlots(context, seen), 30_000, signal),
  ]);

  const agentOf = new Map(jobs.map(({ tag, agent }) => [tag, agent]));
  const writes = [...provider.written].map(([tag, { path, content }]) => ({
    agent: agentOf.get(jobOf(tag)),
    files: { [path]: content },
    acknowledged: true,
  }));
  const commits = [...seen.commits, ...writes];
  return {
    ...seen,
    ...(await collectEvidence({ api, jobs, commits })),
    jobs,
    commits,
    cappedAgents,
    calls: provider.callLog(),
    refusals: provider.refusals,
    effects: tools.effects,
    kills: faults.generation,
    faults: faults.count,
    log: readFileSync(holdfast.logFile, "utf8"),
  };
}

/** A client waits briefly for its run, which keeps the queues short, and records the ending if it sees one. */
async function runJob(job, context, seen) {
  await submit(job, context);
  seen.accepted++;
  if (context.rng.chance(0.2, `commit/${job.tag}`)) seen.commits.push(await commitFiles(job, context));
  if (job.kind === "team" || seen.accepted > context.jobs.length - CLIENTS / 2) return;
  const run = await context.api.get(`/v1/runs/${job.ids[0]}?wait_s=3`, { allow: [404] });
  if (run?.ended_at) seen.observedEndings[run.id] = { status: run.status, ended_at: run.ended_at };
}

/** The last kill follows the last job, so that what it interrupts has to resume with no request to prompt it. */
async function killAtRandom({ holdfast, provider, kills, onKill }, { api, rng, faults, jobs, signal }, seen) {
  const killPoints = Array.from({ length: kills }, (_, kill) =>
    kill === 0 ? jobs.length : rng.below(jobs.length, `kill/${kill}`),
  );
  for (const [kill, killPoint] of killPoints.sort((a, b) => a - b).entries()) {
    while (seen.accepted < killPoint) await sleep(10, undefined, { signal });
    await sleep(rng.below(600, `kill after/${kill}`), undefined, { signal });
    const withLauncher = kill % LAUNCHER_EVERY === 0;
    await (withLauncher ? holdfast.kill() : killWorkerd(holdfast));
    // Requests that the killed process had already sent belong to its generation.
    await sleep(50, undefined, { signal });
    await waitForBacklog(provider);
    faults.generation++;
    onKill({ kills: faults.generation, accepted: seen.accepted });
    await (withLauncher ? holdfast.start() : api.get("/healthz"));
  }
}

/** A server accepts connections in order, so once it closes this one, it has read all earlier ones. */
function waitForBacklog({ url }) {
  return once(
    connect(Number(new URL(url).port), "127.0.0.1")
      .resume()
      .end(),
    "close",
  );
}

/** The launcher restarts workerd automatically. */
function killWorkerd({ state }) {
  execFileSync("pkill", ["-KILL", "-x", "-P", readFileSync(join(state, "pid"), "utf8").trim(), "workerd"]);
}

/** A schedule keeps only its last 200 slots. */
async function recordSlots({ api }, { slots }) {
  for (const { at, run_id } of await api.list(`${SCHEDULE_PATH}/slots`)) {
    if (run_id) slots[at] = [...new Set(slots[at]).add(run_id)];
  }
}

async function repeat(action, everyMs, signal) {
  for (;;) {
    await sleep(everyMs, undefined, { signal });
    await action();
  }
}
