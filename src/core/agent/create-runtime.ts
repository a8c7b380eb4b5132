import { stackOf } from "../../contract/errors.ts";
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
import { helperOf } from "../runs/batches/helper-object.ts";
import { batchHooks } from "../runs/batches/workflows.ts";
import { Histories } from "../runs/history/histories.ts";
import type { AgentPort, Peers } from "../runs/messages.ts";
import { Outages } from "../runs/model-call/outages.ts";
import type { Runtime } from "../runs/runtime.ts";
import { RunClock } from "../runs/scheduling/run-clock.ts";
import { nextWorkAt, startWork } from "../runs/scheduling/scheduler.ts";
import { DeletedRuns } from "../runs/steps/deleted-runs.ts";
import { RunLog } from "../runs/steps/log.ts";
import { withRunsUnderWay } from "../runs/steps/record.ts";
import { Texts } from "../runs/steps/texts.ts";
import { tellHooksOfOtherEnds } from "../runs/tool-calls/end-hooks.ts";
import { cancelReplaced } from "../sessions/replace.ts";
import { SessionStore } from "../sessions/store.ts";
import { CORE_TOOLS } from "../tools/builtin/all.ts";
import { builtinToolsOf } from "../tools/define-tool.ts";
import { type AgentParts, register, registrationOf } from "./lifecycle.ts";
import { Profile } from "./profile.ts";

export interface WiredAgent extends AgentParts {
  host: AgentHost;
  /** Starts all stored work that is due, and sets the alarm for the rest. Returns false if that failed. */
  revive(): boolean;
}

/** Creates an agent's parts, and attaches the features to them. */
export function wireAgent(object: ObjectOptions, { features, format, code }: Deployment, name: string): WiredAgent {
  const { ctx, platform } = object;

  const now = Date.now;
  const alarm = new Alarm(ctx.storage, () => runDueWork());

  const scheduleWork = coalesce(() => runDueWork());
  let failures = 0;
  const runDueWork = () => {
    try {
      const hooks = runtime.files.exists ? runtime.hooks : runtime.hooks.filter((one) => one.beforeFirstCommit);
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
    complete: (entries) => withRunsUnderWay(runtime, entries),
  });
  const profile = new Profile({ db, kv: ctx.storage.kv }, name);
  const deletions = outbox.sender<BlobDeletion>(
    "blobs",
    async (all) => {
      for (const deletion of all) await deleteBlobs(platform.bucket, deletion);
    },
    { survivesRestore: true },
  );
  const purges = outbox.sender<null>("purge", () => runtime.files.index.purge(), { survivesRestore: true });
  const onFleet = reusing(() => fleetOf(platform));
  const fleet = new FleetClient({
    port: {
      currentSettings: () => onFleet((stub) => stub.currentSettings()),
      hold: (call) => onFleet((stub) => stub.hold(call)),
    },
    route: outbox.sender<FleetMessage>("fleet", (messages) => onFleet((stub) => stub.receive(messages)), {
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
      register({ runtime, profile }, spec);
      for (const hook of runtime.hooks) hook.onConfigured?.(spec);
    },
  });

  const runtime: Runtime = {
    agent: name,
    now,
    clock: new RunClock({
      now,
      stoppedAt: () => profile.current.clockStoppedAt,
      store: (clockStoppedAt) => profile.update({ clockStoppedAt }),
    }),
    random: Math.random,
    fetch: platform.fetch,
    db,
    log,
    texts: new Texts(db),
    sessions: new SessionStore({ db, now }),
    discards: deletions,
    histories: new Histories(log),
    deletedRuns: new DeletedRuns(name),
    files,
    proposals: new Proposals({ db, vault: files, now }),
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
    hooks: [],
    attempts: new Map(),
    signals: { step: new Signals(), status: new Signals(), urgent: new Signals(), wake: new Signals() },
    paused: () => profile.current.paused || fleet.paused,
    scheduleWork,
  };

  const revive = () => {
    alarm.unset();
    return runDueWork();
  };
  const host = createHost(runtime, { platform, kv: ctx.storage.kv, outbox });
  const builtinTools = builtinToolsOf(host, CORE_TOOLS);
  runtime.hooks.push(
    {
      tools: builtinToolsOf(
        host,
        features.flatMap(({ tools = [] }) => tools),
      ),
    },
    batchHooks(runtime),
    { onAccepted: (run) => cancelReplaced(runtime, run) },
    ...features.flatMap((feature) => feature.attach?.(host) ?? []),
    { tools: ({ code_tools }) => code.tools.filter(({ name }) => code_tools.includes(name)) },
    tellHooksOfOtherEnds(runtime, outbox),
  );
  return { runtime, profile, outbox, host, revive };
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

/** Reuses a stub until a call fails, because creating one for every call to `Fleet` is measurably slower. */
function reusing<Stub>(find: () => Stub) {
  let stub: Stub | undefined;
  return async <Result>(call: (stub: Stub) => Promise<Result>): Promise<Result> => {
    try {
      stub ??= find();
      return await call(stub);
    } catch (error) {
      stub = undefined;
      throw error;
    }
  };
}
