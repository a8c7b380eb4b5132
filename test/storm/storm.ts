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
import { noonZone, SLOTS, setStage, spendersFor } from "./agents.ts";
import { createApi } from "./api.ts";
import { testimonyOf, waitForQuiet } from "./evidence.ts";
import { createWeather, disturbMessages } from "./faults.ts";
import { startProvider } from "./provider.ts";
import { createDice } from "./rng.ts";
import { jobOf } from "./tags.ts";
import { startToolServer } from "./tool-server.ts";
import { commitFiles, dealJobs, decideApprovals, submit } from "./work.ts";

const CLIENTS = 24;

/** All state is in workerd, and the launcher is slow to start, so only some kills take it too. */
const LAUNCHER_EVERY = 10;

/** Raises a storm around a Holdfast of its own, and gives the evidence for verdict.ts. */
export async function storm({
  seed,
  runs,
  kills,
  onKill = () => {},
  signal: interrupt = new AbortController().signal,
}) {
  await using stack = new AsyncDisposableStack();
  const dice = createDice(seed);
  const weather = createWeather(dice);
  const approved = new Set();
  const provider = stack.adopt(await startProvider({ dice, weather }), ({ close }) => close());
  const tools = stack.adopt(await startToolServer({ dice, weather, approved }), ({ close }) => close());
  const checkpoints = stack.adopt(await startCheckpoints(), ({ close }) => close());
  const holdfast = await startInstance({
    provider,
    program: [join(import.meta.dirname, "../support/faulty-launcher.ts")],
    env: { CHECKPOINTS_URL: checkpoints.url },
    settings: { timezone: noonZone(), budget: { daily_usd: null } },
  });
  stack.defer(holdfast.stop);
  const over = stack.adopt(new AbortController(), (controller) => controller.abort());
  const signal = AbortSignal.any([over.signal, interrupt]);

  const api = createApi({ url: holdfast.url, token: holdfast.adminToken, weather, signal });
  const spenders = spendersFor(runs);
  const jobs = dealJobs({ runs, dice, spenders });
  const scene = { api, dice, weather, approved, spenders, jobs, signal, hookKey: newKey(), toolsUrl: tools.url };
  const seen = { accepted: 0, commits: [], sightings: {}, slots: {} };
  await setStage(scene);
  disturbMessages({ checkpoints, dice, weather });

  async function rage() {
    weather.isCalm = false;
    await Promise.all([
      pMap(jobs, (job) => work(job, scene, seen), { concurrency: CLIENTS }),
      killAtRandom({ holdfast, provider, kills, onKill }, scene, seen),
    ]);
    weather.isCalm = true;
    await api.post(`${SLOTS}/pause`);
    await waitForQuiet(scene);
    await noteSlots(scene, seen);
  }
  await Promise.race([
    rage(),
    repeat(() => decideApprovals(scene), 200, signal),
    repeat(() => noteSlots(scene, seen), 30_000, signal),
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
    ...(await testimonyOf({ api, jobs, commits })),
    jobs,
    commits,
    spenders,
    calls: provider.book(),
    refusals: provider.refusals,
    effects: tools.effects,
    kills: weather.life,
    faults: weather.faults,
    log: readFileSync(holdfast.logFile, "utf8"),
  };
}

/** A client waits a little for its run, which keeps the queues short, and remembers an ending that it was shown. */
async function work(job, scene, seen) {
  await submit(job, scene);
  seen.accepted++;
  if (scene.dice.chance(0.2, `commit/${job.tag}`)) seen.commits.push(await commitFiles(job, scene));
  if (job.kind === "team" || seen.accepted > scene.jobs.length - CLIENTS / 2) return;
  const run = await scene.api.get(`/v1/runs/${job.ids[0]}?wait_s=3`, { allow: [404] });
  if (run?.ended_at) seen.sightings[run.id] = { status: run.status, ended_at: run.ended_at };
}

/** The last kill follows the last job, so that what it interrupts has to resume with no request to prompt it. */
async function killAtRandom({ holdfast, provider, kills, onKill }, { api, dice, weather, jobs, signal }, seen) {
  const moments = Array.from({ length: kills }, (_, kill) =>
    kill === 0 ? jobs.length : dice.below(jobs.length, `kill/${kill}`),
  );
  for (const [kill, moment] of moments.sort((a, b) => a - b).entries()) {
    while (seen.accepted < moment) await sleep(10, undefined, { signal });
    await sleep(dice.below(600, `kill after/${kill}`), undefined, { signal });
    const withLauncher = kill % LAUNCHER_EVERY === 0;
    await (withLauncher ? holdfast.kill() : killWorkerd(holdfast));
    // Requests that the dead process had sent still belong to its life.
    await sleep(50, undefined, { signal });
    await backlogTaken(provider);
    weather.life++;
    onKill({ kills: weather.life, accepted: seen.accepted });
    await (withLauncher ? holdfast.start() : api.get("/healthz"));
  }
}

/** A server takes connections in order, so when it has closed this one, it has read those that were waiting. */
function backlogTaken({ url }) {
  return once(
    connect(Number(new URL(url).port), "127.0.0.1")
      .resume()
      .end(),
    "close",
  );
}

/** The launcher starts it again by itself. */
function killWorkerd({ state }) {
  execFileSync("pkill", ["-KILL", "-x", "-P", readFileSync(join(state, "pid"), "utf8").trim(), "workerd"]);
}

/** A schedule keeps only its last 200 slots. */
async function noteSlots({ api }, { slots }) {
  for (const { at, run_id } of await api.list(`${SLOTS}/slots`)) {
    if (run_id) slots[at] = [...new Set(slots[at]).add(run_id)];
  }
}

async function repeat(action, everyMs, signal) {
  for (;;) {
    await sleep(everyMs, undefined, { signal });
    await action();
  }
}
