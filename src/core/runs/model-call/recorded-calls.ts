import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Page, PageQuery } from "../../../contract/fields.ts";
import type { ModelCall } from "../../../contract/runs.ts";
import { splitModel } from "../../../models/names.ts";
import { calledModel, modelFingerprint } from "../../../models/route.ts";
import { encodeRequest } from "../../../models/send.ts";
import type { JsonObject } from "../../../models/types.ts";
import { isoTime, readCursor, toPage } from "../../../storage/paging.ts";
import { toDollars } from "../../budget/money.ts";
import { helperRequest } from "../batches/helper-request.ts";
import { loadMedia } from "../history/attachments.ts";
import { countWithin } from "../history/compaction/size.ts";
import type { Runtime } from "../runtime.ts";
import { isCallEnd, textOf } from "../steps/queries.ts";
import { type CallStart, type CallStartStep, type RunState, setupOf, stepsOf } from "../steps/steps.ts";
import { turnRequest } from "./from-history.ts";

/** Each request repeats the history, so a page ends early when they add up to this. */
const PAGE_BYTES = 8_000_000;

type Deps = Pick<Runtime, "blobs" | "histories" | "featureHooks" | "texts">;

/** How many of these calls fit on one page: at least one, so that paging always makes progress. */
export function pageLength(calls: CallStart[], { limit, maxBytes }: { limit: number; maxBytes: number }): number {
  const sizes = calls.map(({ requestBytes }) => requestBytes);
  return Math.max(1, Math.min(limit, countWithin(sizes, maxBytes)));
}

/** A run's model calls, earliest first. */
export async function listCalls(runtime: Deps, run: RunState, { limit, cursor }: PageQuery): Promise<Page<ModelCall>> {
  const after = readCursor(cursor, z.int()) ?? 0;
  const starts = stepsOf(run.steps, "model.started").filter(({ seq }) => seq > after);
  const ends = new Map(run.steps.filter(isCallEnd).map((end) => [end.callId, end]));
  const count = pageLength(starts, { limit, maxBytes: PAGE_BYTES });
  const requests = new Map<number, JsonObject>();
  const pruned = isPruned(runtime, run);
  for (const start of pruned ? [] : starts.slice(0, count))
    requests.set(start.seq, await rebuildRequest(runtime, run, start));

  return toPage(starts, count, {
    position: ({ seq }) => seq,
    item(start) {
      const end = ends.get(start.callId);
      return {
        id: start.callId,
        model: calledModel(start),
        status: end ? (end.kind === "model.ended" ? "answered" : "discarded") : "open",
        request: requests.get(start.seq) ?? {},
        request_pruned: pruned,
        output: end?.kind === "model.ended" ? textOf(end.parts) : (end?.text ?? null),
        error: end?.kind === "model.discarded" ? end.message : null,
        usage: end?.charge.usage ?? null,
        held_usd: toDollars(start.heldNanos),
        cost_usd: toDollars(end?.charge.nanos ?? 0),
        cost_estimated: end?.charge.estimated ?? false,
        started_at: isoTime(start.at),
        ended_at: end ? isoTime(end.at) : null,
      };
    },
  });
}

const isPruned = ({ featureHooks }: Pick<Runtime, "featureHooks">, run: RunState) =>
  featureHooks.some((hook) => hook.hasPrunedRequests?.(run));

/** Rebuilds a call's request from the steps before it, with the functions that built the original. */
export async function rebuildRequest(runtime: Deps, run: RunState, start: CallStartStep): Promise<JsonObject> {
  if (isPruned(runtime, run))
    throw new HoldfastError("not_found", "This request has been pruned, as `retention.requests_days` says.");
  const { texts, histories, blobs } = runtime;
  const { task } = run.request;
  const { protocol, tuning, withholdTools, omittedTools, slot = 0 } = start;
  const model = modelFingerprint(start);
  const limits = { model: splitModel(calledModel(start)).name, tuning, maxOutputTokens: start.outputTokens };
  if (task.kind === "helpers") return encodeRequest(protocol, { ...helperRequest(task, slot), ...limits });

  const before = run.steps.filter(({ seq }) => seq < start.seq);
  const setup = setupOf(before);
  if (!setup || task.kind !== "conversation") return {};
  const history = histories.of(run, before);
  const media = await loadMedia(blobs, run.record.session, history);
  const source = { setup, history, media, model, withholdTools, omittedTools, temperature: task.temperature };
  return encodeRequest(protocol, { ...turnRequest(texts, source, protocol), ...limits });
}
