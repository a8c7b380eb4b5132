import { LRUCache } from "lru-cache";
import { stackOf } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { type BlobDeletion, Blobs, deleteBlobs } from "../../storage/blobs.ts";
import { retryDelay } from "../../storage/retry.ts";
import { Signals } from "../../storage/signals.ts";
import type { Deployment } from "../feature.ts";
import { FileStore } from "../files/file-store.ts";
import { Proposals } from "../files/proposals/proposals.ts";
import { FleetClient } from "../fleet/client.ts";
import { fleetOf } from "../fleet/fleet-object.ts";
import type { FleetMessage } from "../fleet/messages.ts";
import { type AgentHost, createHost } from "../host.ts";
import { openStorage } from "../object-storage.ts";
import type { ObjectOptions, Platform } from "../platform.ts";
import { batchHooks } from "../runs/batches/feature-hooks.ts";
import { helperOf } from "../runs/batches/helper-object.ts";
import { READERS_GRACE_MS } from "../runs/erase.ts";
import { SessionHistories } from "../runs/history/session-histories.ts";
import { Outages } from "../runs/model-call/outages.ts";
import type { AgentPort, Peers } from "../runs/peers.ts";
import type { Runtime } from "../runs/runtime.ts";
import { nextWorkAt, startWork } from "../runs/scheduling/scheduler.ts";
import { RunLog } from "../runs/steps/log.ts";
import { withUnfinishedRuns } from "../runs/steps/record.ts";
import { Texts } from "../runs/steps/texts.ts";
import { runEndNotifier } from "../runs/tool-calls/hook-calls.ts";
import { SessionStore } from "../sessions/store.ts";
import { CORE_TOOLS } from "../tools/builtin/all.ts";
import { builtinToolsOf } from "../tools/define-tool.ts";
import { type AgentDeps, registerAgent, registrationOf } from "./lifecycle.ts";
import { createRunClock, Profile } from "./profile.ts";

export interface AgentInstance extends AgentDeps {
  host: AgentHost;
  /** Starts all stored work that is due, and sets the alarm for the rest. Returns false if that failed. */
  resumeWork(): boolean;
}

/** Creates an agent's parts, and attaches the features to them. */
export function createAgent(object: ObjectOptions, deployment: Deployment, name: string): AgentInstance {
  const { features, format, code } = deployment;
  const { ctx, platform } = object;

  const now = Date.now;
  const alarm = new Alarm(ctx.storage, () => runDueWork());

  const scheduleWork = coalesce(() => runDueWork());
  let failures = 0;
  const runDueWork = () => {
    try {
      const hooks = runtime.files.exists
        ? runtime.featureHooks
        : runtime.featureHooks.filter((hook) => hook.beforeFirstCommit);
      for (const hook of hooks) hook.runDueWork?.();
      startWork(runtime);
      outbox.drainDue();
      alarm.setNoLaterThan(
        Math.min(nextWorkAt(runtime), outbox.dueAt, ...hooks.map((hook) => hook.dueAt?.() ?? Infinity)),
      );
      failures = 0;
      return true;
    } catch (error) {
      console.error({ event: "agent.stalled", agent: name, error: stackOf(error) });
      alarm.setNoLaterThan(now() + retryDelay(failures++));
      return false;
    }
  };

  const { db, outbox, ledger, agents, raise } = openStorage(object, {
    owner: name,
    onDue: scheduleWork,
    isBusy: () => runtime.attempts.size > 0,
    complete: (entries) => withUnfinishedRuns(runtime, entries),
  });
  const profile = new Profile({ db, kv: ctx.storage.kv }, name);
  const deletions = outbox.sender<BlobDeletion>(
    "blobs",
    async (batch) => {
      for (const deletion of batch) await deleteBlobs(platform.bucket, deletion);
    },
    { survivesRestore: true },
  );
  const purges = outbox.sender<null>("purge", () => runtime.files.index.purge(), { survivesRestore: true });
  const fleet = new FleetClient({
    stub: () => fleetOf(platform),
    sender: outbox.sender<FleetMessage>("fleet", (messages) => fleetOf(platform).receive(messages), {
      survivesRestore: true,
    }),
    registration: () => registrationOf(profile, files.spec),
  });
  const blobs = new Blobs({ bucket: platform.bucket, prefix: () => `agents/${name}/${profile.current.incarnation}/` });
  const log = new RunLog({ db, now });
  const files: FileStore = new FileStore({
    name,
    db,
    blobs,
    now,
    format,
    code,
    discard: deletions.add,
    purgeIndex: () => purges.add(null),
    onConfigured(spec) {
      registerAgent({ runtime, profile }, spec);
      for (const hook of runtime.featureHooks) hook.onConfigured?.(spec);
    },
  });

  const runtime: Runtime = {
    agent: name,
    now,
    clock: createRunClock(now, profile),
    random: Math.random,
    fetch: platform.fetch,
    db,
    log,
    texts: new Texts(db),
    sessions: new SessionStore({ db, now }),
    discards: deletions,
    histories: new SessionHistories(log),
    deletedRuns: new LRUCache({ maxSize: LIMITS.queuedRuns, sizeCalculation: () => 1, ttl: READERS_GRACE_MS }),
    files,
    proposals: new Proposals({ db, files, now }),
    blobs,
    secrets: platform.secrets,
    providers: platform.providers,
    format,
    builtinTools: (spec) => builtinTools(spec),
    code,
    outages: new Outages({ db, kv: ctx.storage.kv, now }),
    fleet,
    ledger,
    agents,
    peers: peersOf(platform),
    raise,
    featureHooks: [],
    attempts: new Map(),
    signals: { step: new Signals(), status: new Signals(), urgent: new Signals(), wake: new Signals() },
    paused: () => profile.current.paused || fleet.paused,
    scheduleWork,
  };

  const resumeWork = () => {
    alarm.unset();
    return runDueWork();
  };
  const host = createHost(runtime, { platform, kv: ctx.storage.kv, outbox });
  const builtinTools = builtinToolsOf(host, CORE_TOOLS);
  const featureTools = features.flatMap(({ tools = [] }) => tools);
  runtime.featureHooks.push(
    { tools: builtinToolsOf(host, featureTools) },
    batchHooks(runtime),
    ...features.flatMap((feature) => feature.attach?.(host) ?? []),
    { tools: ({ code_tools }) => code.tools.filter(({ name }) => code_tools.includes(name)) },
    runEndNotifier(runtime, outbox),
  );
  return { runtime, profile, outbox, host, resumeWork };
}

function peersOf(platform: Platform): Peers {
  return {
    quote: (agent, id, request) => platform.object<AgentPort>("Agent", agent).quote(id, request),
    async sendJobs(jobs) {
      await platform.queue.sendBatch(jobs.map((body) => ({ body })));
    },
    checkRoomForAgent: () => fleetOf(platform).checkRoomForAgent(),
    isCalling: (job) => helperOf(platform, job).isCalling(job),
    hangUp: (job) => helperOf(platform, job).hangUp(job),
  };
}
