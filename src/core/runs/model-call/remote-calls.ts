import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Page } from "../../../contract/fields.ts";
import {
  type RemoteCall,
  type RemoteCallState,
  type RemoteQuery,
  type RemoteReply,
  RemoteRequest,
} from "../../../contract/remote.ts";
import { decodeRemote } from "../../../models/remote.ts";
import { BYTES_PER_TOKEN } from "../../../models/tokens.ts";
import { isoTime, readCursor, toPage } from "../../../storage/paging.ts";
import type { Wait } from "../../tools/tool.ts";
import type { Runtime } from "../runtime.ts";
import { mayWaitFor } from "../scheduling/waits.ts";
import { openRemoteCall, replyTo } from "../steps/queries.ts";
import { appendStep, wake } from "../steps/record.ts";
import { type CallStartStep, type RunState, stepsOf } from "../steps/steps.ts";
import { pageLength, rebuildRequest } from "./recorded-calls.ts";

/** Each request holds a whole conversation, so a page ends early when they add up to this. */
const PAGE_BYTES = 4_000_000;

/** A key in `signals.status` that cannot collide with a run's id. */
export const NEW_REMOTE_CALL = "remote";

export const WAIT_FOR_REPLY: Wait = {
  reason: "remote",
  message: "A person or program answers for this model, and has not replied yet. See `holdfast remote --help`.",
  until: null,
};

interface StoredCall {
  run: RunState;
  start: CallStartStep;
}

/** The calls that nobody has answered. If there are none, it waits up to `wait_s` for one. */
export async function listRemoteCalls(runtime: Runtime, query: RemoteQuery): Promise<Page<RemoteCall>> {
  const { limit, cursor, wait_s } = query;
  const after = readCursor(cursor, z.int()) ?? 0;
  let pending = pendingAfter(runtime, after, limit + 1);
  if (pending.length === 0 && wait_s > 0) {
    await runtime.signals.status.next(NEW_REMOTE_CALL, wait_s * 1000);
    pending = pendingAfter(runtime, after, limit + 1);
  }

  const starts = pending.map(({ start }) => start);
  const { items, next_cursor } = toPage(pending, pageLength(starts, { limit, maxBytes: PAGE_BYTES }), {
    position: ({ run }) => run.record.seq,
    item: (call) => withRequest(runtime, call),
  });
  return { items: await Promise.all(items), next_cursor };
}

export const readRemoteCall = (runtime: Runtime, id: string): Promise<RemoteCall> =>
  withRequest(runtime, findCall(runtime, id));

/** Stores the reply and wakes the run, which settles the call as it would any other. */
export function answerRemoteCall(runtime: Runtime, id: string, reply: RemoteReply, by: string): RemoteCallState {
  const call = findCall(runtime, id);
  const { run, start } = call;
  const { status, answered_by } = stateOf(runtime, call);
  if (status === "answered") throw new HoldfastError("already_decided", `${answered_by} has answered this call.`);
  if (status === "void") throw new HoldfastError("conflict", "This call's run has ended, so it accepts no reply.");

  const outcome = decodeRemote({ ...reply, usage: usageOf(reply, start) });
  runtime.db.transaction(() => {
    for (const part of outcome.kind === "answered" ? outcome.parts : [])
      if (part.type !== "tool_call") appendStep(runtime, run, { kind: `${part.type}.delta`, text: part.text });
    appendStep(runtime, run, { kind: "model.replied", callId: start.callId, outcome, by });
    wake(runtime, run.record.id);
  });
  return stateOf(runtime, call);
}

/** A responder cannot bill more than was held. For a free model, a rough count is more useful than the worst case. */
function usageOf(reply: RemoteReply, { inputTokens, outputTokens, requestBytes, heldNanos }: CallStartStep) {
  const { usage } = reply;
  if (heldNanos === 0) {
    const tokens = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
    return usage ?? { input_tokens: tokens(requestBytes), output_tokens: tokens(JSON.stringify(reply).length) };
  }
  if (!usage || (usage.input_tokens <= inputTokens && usage.output_tokens <= outputTokens)) return usage;
  throw new HoldfastError(
    "invalid_request",
    `usage: this call's hold covers ${inputTokens} input and ${outputTokens} output tokens. Report no more than that.`,
  );
}

function pendingAfter({ log }: Pick<Runtime, "log">, after: number, limit: number): StoredCall[] {
  const pending: StoredCall[] = [];
  for (const record of [...log.unfinished.values()].sort((a, b) => a.seq - b.seq)) {
    if (pending.length === limit) break;
    const run = record.seq > after && mayWaitFor(log, record, "remote") ? log.open(record) : undefined;
    const open = run && openRemoteCall(run.steps);
    if (open && !open.reply) pending.push({ run, start: open.start });
  }
  return pending;
}

/** An id is the run's id plus the number of the call's step, so a late reply is never taken for the next call's. */
function findCall({ log }: Pick<Runtime, "log">, id: string): StoredCall {
  const run = log.load(id.slice(0, id.lastIndexOf(".")));
  const start = run && stepsOf(run.steps, "model.started").find(({ seq }) => `${run.record.id}.${seq}` === id);
  if (run && start?.protocol === "remote") return { run, start };
  throw new HoldfastError("not_found", "No remote call has that id. Use one from GET /v1/agents/{agent}/remote-calls.");
}

function stateOf({ agent }: Pick<Runtime, "agent">, { run: { record, steps }, start }: StoredCall): RemoteCallState {
  const reply = replyTo(steps, start);
  return {
    id: `${record.id}.${start.seq}`,
    agent,
    run_id: record.id,
    session: record.session,
    status: reply ? "answered" : record.endedAt === null ? "pending" : "void",
    answered_by: reply?.by ?? null,
    created_at: isoTime(start.at),
  };
}

async function withRequest(runtime: Runtime, call: StoredCall): Promise<RemoteCall> {
  const state = stateOf(runtime, call);
  const request = await rebuildRequest(runtime, call.run, call.start);
  return { ...state, request: RemoteRequest.parse(request) };
}
