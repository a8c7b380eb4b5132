import type { Outbox } from "../storage/outbox.ts";
import { ownerCommit } from "./agent/commits.ts";
import { inheritedFields, labelsOf, triggersOf } from "./hooks.ts";
import { bind, defineMethods, type Methods, type Precondition } from "./methods.ts";
import type { Platform } from "./platform.ts";
import { acceptRun } from "./runs/accept.ts";
import { eraseRuns } from "./runs/erase.ts";
import { endRun } from "./runs/finish.ts";
import type { Idempotency } from "./runs/idempotency.ts";
import { findWindow, modelChecker, priceOfModel, resolveModel } from "./runs/model-call/connection.ts";
import { checkPin, readPin, specOf } from "./runs/pins.ts";
import { filesOfRun, filesOfSession, isPrivateRun } from "./runs/privacy.ts";
import type { Runtime } from "./runs/runtime.ts";
import { allTools, specIfValid, toolsFor } from "./runs/setup.ts";
import { userMessagesOf } from "./runs/steer.ts";
import { eventsOf } from "./runs/steps/events.ts";
import { awaitRun, findRun } from "./runs/steps/follow.ts";
import { finishedCallsOf } from "./runs/steps/outputs.ts";
import { appendStep } from "./runs/steps/record.ts";
import type { RunRecord } from "./runs/steps/steps.ts";
import { viewOf } from "./runs/steps/view.ts";
import { todayOf } from "./runs/today.ts";

/** All that a feature may do inside an agent's object. */
export type AgentHost = ReturnType<typeof createHost>;

/** Declares functions that run inside an agent. Call them as `methods(platform, agent).name(...)`. */
export const agentMethods = <Functions extends Methods<AgentHost>>(
  group: string,
  methods: Functions,
  requires?: Precondition,
) => defineMethods({ className: "Agent", group, methods, requires });

export function createHost(runtime: Runtime, object: { platform: Platform; kv: SyncKvStorage; outbox: Outbox }) {
  const { agent, now, db, files, proposals, blobs, discards, ledger, raise, log, fleet, format, paused, scheduleWork } =
    runtime;
  return {
    ...object,
    agent,
    now,
    db,
    files,
    proposals,
    blobs,
    /** Deletes blobs from R2, through the outbox. */
    discards,
    ledger,
    /** Call it in the transaction that causes the alert. */
    raise,
    format,
    paused,
    scheduleWork,
    /** The fleet's settings, as the agent last saw them. */
    settings: {
      current: async () => (await fleet.current()).settings,
      refresh: async () => (await fleet.refresh()).settings,
      cached: () => fleet.settings,
    },
    runs: {
      unfinished: log.unfinished as ReadonlyMap<string, RunRecord>,
      get: (id: string) => log.load(id),
      read: (record: RunRecord) => log.read(record),
      requestOf: (record: RunRecord) => log.requestOf(record),
      pruneDeltas: (record: RunRecord) => log.pruneDeltas(record),
      findByKey: (idempotency: Idempotency) => log.keys.find(idempotency),
      rememberKey: (idempotency: Idempotency, runId: string) => log.keys.add(idempotency, runId),
      ...bind(runtime, {
        start: acceptRun,
        find: findRun,
        wait: awaitRun,
        view: viewOf,
        events: eventsOf,
        append: appendStep,
        end: endRun,
        erase: eraseRuns,
        inherit: inheritedFields,
        triggers: triggersOf,
        labels: labelsOf,
        isPrivate: isPrivateRun,
        userMessages: userMessagesOf,
        finishedCalls: finishedCallsOf,
        spec: specOf,
        files: filesOfRun,
      }),
    },
    sessions: runtime.sessions,
    /** The stored prompts and tool lists that runs refer to. */
    texts: runtime.texts,
    pins: bind(runtime, { read: readPin, check: checkPin }),
    models: bind(runtime, { resolve: resolveModel, findWindow, priceOf: priceOfModel, checker: modelChecker }),
    tools: bind(runtime, { all: allTools, of: toolsFor }),
    ...bind(runtime, { specIfValid, today: todayOf, commitAsOwner: ownerCommit, filesOfSession }),
  };
}
