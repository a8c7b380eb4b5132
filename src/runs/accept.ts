import { z } from "zod";
import { HoldfastError } from "../contract/errors.ts";
import { DAY_MS, LIMITS, MIB } from "../contract/limits.ts";
import { parseOrRefuse } from "../contract/validation.ts";
import { auditEntry } from "../ledger/entries.ts";
import { mayBeRemote } from "../spec/check-rules.ts";
import { OutputSchema } from "../spec/config/input-schema.ts";
import { ownedId, randomId, sha256 } from "../storage/ids.ts";
import { checkDelegation } from "./children.ts";
import { startable } from "./inbox.ts";
import { ownerFor } from "./privacy.ts";
import { publish } from "./record.ts";
import { checkReview } from "./review/check.ts";
import type { Runtime } from "./runtime.ts";
import { conditionsOf, startWork } from "./scheduler.ts";
import { allTools, modelOf } from "./setup.ts";
import { isOwnVoice, type Order, type Task } from "./steps.ts";

const KEY_KEPT_MS = 7 * DAY_MS;

const WithOutputSchema = z.object({ output_schema: OutputSchema });

export interface Admission {
  /** Chosen by the caller, which can then tell a new run from one that the key has found. */
  id?: string;
  /** The same key gives the same run. */
  key?: string;
  /** What must match for a repeated key; by default, the whole order. */
  fingerprint?: string;
  /** Seven days by default. */
  keyKeptMs?: number;
  onBusy?: "queue" | "reject";
  onPause?: "queue" | "reject";
  /** Who asked, for the audit log. */
  actor?: string;
}

/** Stores a run, and starts it if it may start. From here on it will reach a final status, whatever happens. */
export function acceptRun(runtime: Runtime, order: Order, admission: Admission): string {
  const { db, log, agent, now } = runtime;
  const key =
    admission.key === undefined
      ? undefined
      : { key: sha256(admission.key), fingerprint: sha256(admission.fingerprint ?? JSON.stringify(order)) };
  const earlier = key && runWithKey(runtime, key);
  if (earlier) return earlier;

  const pin = order.pin ?? runtime.sessions.settingsOf(order.session).commit;
  checkTask(runtime, order.task, { isPinned: pin !== undefined });
  const task = withSessionModel(runtime, order);
  // A pin is read once the run starts, and may have sub-agents that the head lacks.
  const model = modelOf(
    pin && task.kind === "conversation" ? { ...task, subagent: undefined } : task,
    runtime.vault.spec,
  );
  const id = admission.id ?? ownedId(agent, randomId());
  // A batch only waits for others, and a sub-agent works while its parent waits.
  const locks = isOwnVoice(order.task);
  checkRoom(runtime, { id, session: order.session, locks }, admission);

  const placed = runtime.extensions.reduce((all, extension) => extension.onAccepting?.(all, id) ?? all, order);
  const run = db.transaction(() => {
    if (key) log.keys.add({ ...key, runId: id, expiresAt: now() + (admission.keyKeptMs ?? KEY_KEPT_MS) });
    if (order.critical)
      runtime.ledger.add(
        auditEntry({ actor: admission.actor ?? "", action: "run.critical", agent, details: { run_id: id } }, now()),
      );
    if (order.session !== null) runtime.sessions.countRun(order.session);
    return log.create(
      { id, locks, deadline: now() + Math.ceil((order.timeoutS ?? LIMITS.runLifetimeS) * 1000) },
      { ...placed, task, pin, privateTo: order.privateTo ?? ownerFor(runtime, order.session, id) },
      model,
    );
  });
  startWork(runtime);
  if (run.head.status === "queued") publish(runtime, run);
  runtime.poke();
  return id;
}

function withSessionModel({ sessions }: Runtime, { task, session }: Order): Task {
  if (task.kind !== "conversation" || task.model !== undefined || session === null) return task;
  return { ...task, model: sessions.settingsOf(session).model };
}

function runWithKey({ log }: Runtime, { key, fingerprint }: { key: string; fingerprint: string }): string | undefined {
  const row = log.keys.find(key);
  if (!row || row.fingerprint === fingerprint) return row?.runId;
  throw new HoldfastError(
    "idempotency_mismatch",
    "This Idempotency-Key was used for a different request. Use a new key, or send the same request.",
  );
}

function checkRoom(
  runtime: Runtime,
  newcomer: { id: string; session: string | null; locks: boolean },
  { onBusy, onPause }: Admission,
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
  if (onBusy !== "reject") return;
  const wouldStart = startable(
    [...unfinished.values(), { ...newcomer, status: "queued" as const, wakeAt: null }],
    conditionsOf(runtime),
  );
  if (wouldStart.some(({ id }) => id === newcomer.id)) return;
  throw new HoldfastError(
    "agent_busy",
    `${runtime.agent} is ${runtime.paused() ? "paused" : "busy"}. Try again, or let the run wait with "on_busy": "queue".`,
  );
}

function checkAlone({ log, agent }: Runtime, name: string): void {
  for (const { id, locks } of log.unfinished.values()) {
    const task = locks ? undefined : log.load(id)?.order.task;
    if (task?.kind === "procedure" && task.name === name)
      throw new HoldfastError("agent_busy", `${agent} has a ${name} under way, run ${id}. Wait for it, or cancel it.`);
  }
}

function checkTask(runtime: Runtime, task: Task, { isPinned }: { isPinned: boolean }): void {
  const {
    agent,
    vault: { spec },
  } = runtime;
  const refuse = (message: string) => new HoldfastError("invalid_request", message);
  switch (task.kind) {
    case "conversation": {
      if (Buffer.byteLength(task.input) > LIMITS.runInputBytes) {
        throw new HoldfastError(
          "too_large",
          `The input is larger than ${LIMITS.runInputBytes / MIB} MiB. Commit it as a file, and name that file in the input.`,
        );
      }
      // A request may be far larger, for the sake of its attachments.
      if (Buffer.byteLength(JSON.stringify(task)) > LIMITS.runBodyBytes)
        throw new HoldfastError(
          "too_large",
          `The run is larger than ${LIMITS.runBodyBytes / MIB} MiB as JSON, attachments aside. Send less.`,
        );
      if (task.output_schema && task.role === undefined) parseOrRefuse(WithOutputSchema, task);
      if (isPinned) return;
      if (task.review) checkReview(runtime, task);
      const tools = task.tools ? allTools(runtime) : new Map();
      const unknown = task.tools?.find((name) => !tools.has(name) && !mayBeRemote(name, spec));
      if (unknown !== undefined)
        throw refuse(`tools: ${agent} has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`);
      return;
    }
    case "helpers":
      if (task.sources && task.sources_per_prompt) throw refuse("Give `sources` or `sources_per_prompt`, not both.");
      if (task.sources_per_prompt && task.sources_per_prompt.length !== task.prompts.length)
        throw refuse("sources_per_prompt needs one list for each prompt.");
      return;
    case "procedure":
      if (task.exclusive) checkAlone(runtime, task.name);
      return;
    case "delegations":
      for (const { agent: target } of task.delegations)
        checkDelegation(target, { own: agent, spec, delegationsLeft: 1 });
  }
}
