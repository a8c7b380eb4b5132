import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { auditEntry } from "../ledger/entries.ts";
import { supersedeRun } from "./approvals/supersede.ts";
import { type Idempotency, rememberKey, runForKey } from "./idempotency.ts";
import { ownerFor } from "./privacy.ts";
import { isMainAgentRun, type RunRequest, type Task } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { hasRoomFor, startWork } from "./scheduling/scheduler.ts";
import { modelOf } from "./setup.ts";
import { publishRun } from "./steps/record.ts";
import { validateTask } from "./validate-task.ts";

/** Repeating a `key` returns the same run. */
export type StartOptions = Admission &
  ((Partial<Idempotency> & Pick<Idempotency, "fingerprint">) | { key?: undefined });

export interface Admission {
  /** Chosen by the caller, which can then distinguish a new run from one that was found by its key. */
  id?: string;

  onBusy?: "queue" | "reject" | "interrupt";
  onPause?: "queue" | "reject";
  /** Who asked, for the audit log. */
  actor?: string;
}

/** Stores a run, and starts it if there is capacity. Once stored, a run always reaches a final status. */
export function acceptRun(runtime: Runtime, request: RunRequest, options: StartOptions): string {
  const { db, log, agent, now } = runtime;
  const idempotency = options.key === undefined ? undefined : { ...options, key: options.key };
  const earlier = idempotency && runForKey(runtime, idempotency);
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
  checkRoom(runtime, { session: request.session, locks }, options);

  const placed = runtime.hooks.reduce((all, hook) => hook.prepareRequest?.(all, id) ?? all, request);
  const run = db.transaction(() => {
    if (idempotency) rememberKey(runtime, idempotency, id);
    if (request.critical)
      runtime.ledger.add(
        auditEntry({ actor: options.actor ?? "", action: "run.critical", agent, details: { run_id: id } }, now()),
      );
    if (request.session !== null) runtime.sessions.countRun(request.session);
    const created = log.create(
      { id, locks, deadline: runtime.clock.now() + Math.ceil((request.timeoutS ?? LIMITS.runLifetimeS) * 1000) },
      { ...placed, task, pin, privateTo: request.privateTo ?? ownerFor(runtime, request.session, id) },
      model,
    );
    for (const hook of runtime.hooks) hook.onAccepted?.(created);
    return created;
  });
  const current = options.onBusy === "interrupt" && request.session !== null && log.queue.firstOf(request.session);
  if (current) supersedeRun(runtime, current.id);
  startWork(runtime);
  if (run.head.status === "queued") publishRun(runtime, run);
  runtime.scheduleWork();
  return id;
}

function withSessionModel({ sessions }: Pick<Runtime, "sessions">, { task, session }: RunRequest): Task {
  if (task.kind !== "conversation" || task.model !== undefined || session === null) return task;
  return { ...task, model: sessions.settingsOf(session).model };
}

function checkRoom(
  runtime: Runtime,
  newcomer: { session: string | null; locks: boolean },
  { onBusy, onPause }: StartOptions,
): void {
  const { unfinished } = runtime.log;
  if (unfinished.size >= LIMITS.queuedRuns) {
    throw new HoldfastError(
      "too_many_queued",
      `${runtime.agent} has ${LIMITS.queuedRuns} unfinished runs. Try again when some have ended.`,
    );
  }
  if (onPause === "reject" && runtime.paused())
    throw new HoldfastError("agent_busy", `${runtime.agent} or the fleet is paused. Resume it, and try again.`, {
      paused: true,
    });
  if (onBusy !== "reject" || hasRoomFor(runtime, newcomer)) return;
  throw new HoldfastError(
    "agent_busy",
    `${runtime.agent} is ${runtime.paused() ? "paused" : "busy"}. Try again, or let the run wait with "on_busy": "queue".`,
  );
}
