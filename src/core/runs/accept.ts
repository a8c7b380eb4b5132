import * as z from "zod";
import { mayBeRemote } from "../../config/check-rules.ts";
import { OutputSchema } from "../../config/keys/input-schema.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { auditEntry } from "../ledger/entries.ts";
import { cancelRun, supersedeRun } from "./finish.ts";
import { historyEndOf } from "./history/session-histories.ts";
import type { Idempotency } from "./idempotency.ts";
import { ownerFor } from "./privacy.ts";
import { type Conversation, isConsultation, isMainAgentRun, type RunRequest, type Task } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { hasRoomFor, startWork } from "./scheduling/scheduler.ts";
import { allTools, modelOf, type ToolDeps } from "./setup.ts";
import { publishRun } from "./steps/record.ts";
import type { RunRecord, RunState } from "./steps/steps.ts";

/** Repeating a `key` returns the same run. */
export type StartOptions = AcceptOptions &
  ((Partial<Idempotency> & Pick<Idempotency, "fingerprint">) | { key?: undefined });

export interface AcceptOptions {
  /** Chosen by the caller, which can then distinguish a new run from one that was found by its key. */
  id?: string;

  onBusy?: "queue" | "reject" | "interrupt";
  onPause?: "queue" | "reject";
  /** Who asked, for the audit log. */
  actor?: string;
}

/** Stores a run, and starts it if there is capacity. Once stored, a run always reaches a final status. */
export function acceptRun(runtime: Runtime, request: RunRequest, options: StartOptions): string {
  const { db, log, ledger, agent, now } = runtime;
  const idempotency = options.key === undefined ? undefined : { ...options, key: options.key };
  const earlier = idempotency && log.keys.find(idempotency);
  if (earlier) return earlier;

  const pin = request.pin ?? runtime.sessions.settingsOf(request.session).commit;
  validateTask(runtime, request.task, { isPinned: pin !== undefined });
  const task = withSessionModel(runtime, request);
  // A pin is loaded only when the run starts, and may have sub-agents that the latest commit lacks.
  const model = modelOf(
    pin && task.kind === "conversation" ? { ...task, subagent: undefined } : task,
    runtime.files.spec,
  );
  const id = options.id ?? ownedId(agent, randomId());
  // Other runs do not count towards `max_concurrent_runs`: a batch only waits, and a sub-agent's parent is waiting.
  const locks = isMainAgentRun(request.task);
  checkCapacity(runtime, { session: request.session, locks }, options);

  const prepared = runtime.featureHooks.reduce((all, hook) => hook.prepareRequest?.(all, id) ?? all, request);
  const run = db.transaction(() => {
    if (idempotency) log.keys.add(idempotency, id);
    if (request.critical)
      ledger.add(
        auditEntry({ actor: options.actor ?? "", action: "run.critical", agent, details: { run_id: id } }, now()),
      );
    if (request.session !== null) runtime.sessions.countRun(request.session);
    const created = log.create(
      { id, locks, deadline: runtime.clock.now() + Math.ceil((request.timeoutS ?? LIMITS.runLifetimeS) * 1000) },
      { ...prepared, task, pin, privateTo: request.privateTo ?? ownerFor(runtime, request.session, id) },
      model,
    );
    cancelReplaced(runtime, created);
    for (const hook of runtime.featureHooks) hook.onAccepted?.(created);
    return created;
  });
  const current = options.onBusy === "interrupt" && request.session !== null && log.queue.firstOf(request.session);
  if (current) supersedeRun(runtime, current.id);
  startWork(runtime);
  if (run.record.status === "queued") publishRun(runtime, run);
  runtime.scheduleWork();
  return id;
}

function withSessionModel({ sessions }: Pick<Runtime, "sessions">, { task, session }: RunRequest): Task {
  if (task.kind !== "conversation" || task.model !== undefined || session === null) return task;
  return { ...task, model: sessions.settingsOf(session).model };
}

function checkCapacity(runtime: Runtime, run: Pick<RunRecord, "session" | "locks">, options: AcceptOptions): void {
  const { onBusy, onPause } = options;
  if (runtime.log.unfinished.size >= LIMITS.queuedRuns) {
    throw new HoldfastError(
      "too_many_queued",
      `${runtime.agent} has ${LIMITS.queuedRuns} unfinished runs. Try again when some have ended.`,
    );
  }
  if (onPause === "reject" && runtime.paused())
    throw new HoldfastError("agent_busy", `${runtime.agent} or the fleet is paused. Resume it, and try again.`, {
      paused: true,
    });
  if (onBusy !== "reject" || hasRoomFor(runtime, run)) return;
  throw new HoldfastError(
    "agent_busy",
    `${runtime.agent} is ${runtime.paused() ? "paused" : "busy"}. Try again, or let the run wait with "on_busy": "queue".`,
  );
}

/** Runs for a chat message that has been edited or resent must not continue, or block the run that replaces them. */
function cancelReplaced(runtime: Runtime, run: RunState): void {
  const { session, seq } = run.record;
  const end = historyEndOf(runtime.log, run);
  if (end === seq) return;
  const replaced = [...runtime.log.unfinished.values()].filter(
    (record) => record.session === session && record.seq >= end && record.seq < seq,
  );
  for (const { id } of replaced.sort((a, b) => b.seq - a.seq)) cancelRun(runtime, id);
}

const WithOutputSchema = z.object({ output_schema: OutputSchema });

/** Refuses a task that this agent could not do, before anything of it is stored. */
function validateTask(runtime: Runtime, task: Task, { isPinned }: { isPinned: boolean }): void {
  if (task.kind === "procedure" && task.exclusive) checkExclusive(runtime, task.name);
  if (task.kind === "conversation") {
    checkInput(task);
    if (isPinned) return;
    checkToolNames(runtime, task);
  }
  for (const hook of runtime.featureHooks) hook.validateTask?.(task);
}

function checkInput(task: Conversation): void {
  if (Buffer.byteLength(task.input) > LIMITS.runInputBytes) {
    throw new HoldfastError(
      "too_large",
      `The input is larger than ${LIMITS.runInputBytes / MIB} MiB. Commit it as a file, and name that file in the input.`,
    );
  }
  // A request may be far larger, for the sake of its attachments.
  if (jsonBytes(task) > LIMITS.runBodyBytes)
    throw new HoldfastError(
      "too_large",
      `The run is larger than ${LIMITS.runBodyBytes / MIB} MiB as JSON, attachments aside. Send less.`,
    );
  if (task.output_schema && !isConsultation(task)) parseOrThrow(WithOutputSchema, task);
}

function checkToolNames(runtime: ToolDeps, { tools: names }: Conversation): void {
  if (!names) return;
  const tools = allTools(runtime);
  const unknown = names.find((name) => !tools.has(name) && !mayBeRemote(name, runtime.files.spec));
  if (unknown === undefined) return;
  throw new HoldfastError(
    "invalid_request",
    `tools: ${runtime.agent} has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`,
  );
}

function checkExclusive({ log, agent }: Pick<Runtime, "agent" | "log">, name: string): void {
  for (const record of log.unfinished.values()) {
    const task = record.locks ? undefined : log.requestOf(record).task;
    if (task?.kind === "procedure" && task.name === name)
      throw new HoldfastError(
        "agent_busy",
        `${agent} has a ${name} in progress, run ${record.id}. Wait for it, or cancel it.`,
      );
  }
}
