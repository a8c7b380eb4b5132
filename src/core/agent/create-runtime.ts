import migrations from "../../../migrations/agent/migrations.js";
import { stackOf } from "../../contract/errors.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { type BlobDeletion, Blobs, deleteBlobs } from "../../storage/blobs.ts";
import { Signals } from "../../storage/signals.ts";
import {
  agentOf,
  boundFetch,
  builtinProvidersOf,
  type Env,
  fleetOf,
  helperOf,
  reusing,
  secretsOf,
} from "../../worker/env.ts";
import { type Features, wireFeatures } from "../../worker/wiring/all.ts";
import type { Code } from "../code.ts";
import { FileStore } from "../files/file-store.ts";
import { Proposals } from "../files/proposals/proposals.ts";
import { FleetClient } from "../fleet/client.ts";
import type { FleetMessage } from "../fleet/messages.ts";
import { openStorage } from "../object-storage.ts";
import { Histories } from "../runs/history/histories.ts";
import type { Peers } from "../runs/messages.ts";
import { Outages } from "../runs/model-call/outages.ts";
import type { Runtime } from "../runs/runtime.ts";
import { RunClock } from "../runs/scheduling/run-clock.ts";
import { nextWorkAt, startWork } from "../runs/scheduling/scheduler.ts";
import { DeletedRuns } from "../runs/steps/deleted-runs.ts";
import { RunLog } from "../runs/steps/log.ts";
import { withRunsUnderWay } from "../runs/steps/record.ts";
import { Texts } from "../runs/steps/texts.ts";
import { SessionStore } from "../sessions/store.ts";
import { type AgentParts, register, registrationOf } from "./lifecycle.ts";
import type { Profile } from "./profile.ts";

export interface WiredAgent extends AgentParts {
  features: Features;
  /** Looks at all stored work as if for the first time, and sets the alarm for it. False if that failed. */
  revive(): boolean;
}

/** If looking for work fails, the alarm tries again this much later. */
const RETRY_MS = 5000;

/** Hands the feature folders what they need of the platform. */
export function wireAgent(ctx: DurableObjectState, env: Env, profile: Profile, code: Code): WiredAgent {
  const { name } = profile.current;
  const now = Date.now;
  const alarm = new Alarm(ctx.storage, () => tend());

  const scheduleWork = coalesce(() => tend());
  const tend = () => {
    try {
      const hooks = runtime.files.exists ? runtime.hooks : runtime.hooks.filter((one) => one.beforeFirstCommit);
      for (const hook of hooks) hook.runDueWork?.();
      startWork(runtime);
      outbox.drainDue();
      alarm.setNoLaterThan(
        Math.min(nextWorkAt(runtime), outbox.dueAt, ...hooks.map((hook) => hook.dueAt?.() ?? Infinity)),
      );
      return true;
    } catch (error) {
      console.error({ event: "agent.stalled", agent: name, error: stackOf(error) });
      alarm.setNoLaterThan(now() + RETRY_MS);
      return false;
    }
  };

  const { db, outbox, ledger, agents, raise } = openStorage(ctx, env, {
    migrations,
    owner: name,
    onDue: scheduleWork,
    isBusy: () => runtime.attempts.size > 0,
    complete: (entries) => withRunsUnderWay(runtime, entries),
  });
  const deletions = outbox.sender<BlobDeletion>("blobs", async (all) => {
    for (const deletion of all) await deleteBlobs(env.BLOBS, deletion);
  });
  const purges = outbox.sender<null>("purge", () => runtime.files.index.purge());
  const onFleet = reusing(() => fleetOf(env));
  const fleet = new FleetClient({
    port: {
      currentSettings: () => onFleet((stub) => stub.currentSettings()),
      hold: (call) => onFleet((stub) => stub.hold(call)),
    },
    route: outbox.sender<FleetMessage>("fleet", (messages) => onFleet((stub) => stub.receive(messages))),
    registration: () => registrationOf(profile, files.spec),
  });
  const blobs = new Blobs({ bucket: env.BLOBS, prefix: () => `agents/${name}/${profile.current.incarnation}/` });
  const log = new RunLog({ db, now });
  const files: FileStore = new FileStore({
    name,
    db,
    blobs,
    now,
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
    fetch: boundFetch,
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
    secrets: secretsOf(env),
    providers: builtinProvidersOf(env),
    code,
    outages: new Outages({ kv: ctx.storage.kv, now }),
    fleet,
    ledger,
    agents,
    peers: peersOf(env),
    raise,
    hooks: [],
    attempts: new Map(),
    signals: { step: new Signals(), status: new Signals(), urgent: new Signals(), nudge: new Signals() },
    paused: () => profile.current.paused || fleet.paused,
    scheduleWork,
  };

  const revive = () => {
    alarm.unset();
    return tend();
  };
  return { runtime, profile, revive, features: wireFeatures({ ctx, env, runtime, outbox }) };
}

function peersOf(env: Env): Peers {
  return {
    quote: (agent, id, request) => agentOf(env, agent).quote(id, request),
    async sendJobs(jobs) {
      await env.JOBS.sendBatch(jobs.map((body) => ({ body })));
    },
    checkRoomForAgent: () => fleetOf(env).checkRoomForAgent(),
    isCalling: (job) => helperOf(env, job).isCalling(job),
    hangUp: (job) => helperOf(env, job).hangUp(job),
  };
}
