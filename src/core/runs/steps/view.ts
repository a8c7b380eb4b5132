import { isJsonObject } from "../../../contract/json.ts";
import type { Run, Usage, Waiting } from "../../../contract/runs.ts";
import { isoTime } from "../../../storage/paging.ts";
import { NO_USAGE } from "../../budget/bounds.ts";
import { toDollars } from "../../budget/money.ts";
import type { WithFeatureHooks } from "../../hooks.ts";
import type { RunRow } from "../../ledger/entries.ts";
import { longestText, PREVIEW_CHARS, summaryOf } from "../../ledger/lists.ts";
import type { Wait } from "../../tools/tool.ts";
import { readStructured } from "../loop/structured.ts";
import { describeTask } from "../request.ts";
import { answerOf, shownOutput } from "./outputs.ts";
import { projection } from "./projection.ts";
import { childrenOf, inputOf, isCallEnd, toolCallsOf } from "./queries.ts";
import { type LoggedStep, lastOf, type RunState, type Steps, setupOf, stepsOf } from "./steps.ts";

const DELETED = "The run was deleted, with its session or its agent.";

const totalsOf = projection(
  () => ({ usage: NO_USAGE, nanos: 0, estimated: false, byChild: new Map<string, number>() }),
  (totals, step: LoggedStep) => {
    if (isCallEnd(step)) {
      totals.usage = addUsage(totals.usage, step.charge.usage);
      totals.nanos += step.charge.nanos;
      totals.estimated ||= step.charge.estimated;
    } else if (step.kind === "child.reported") {
      // A report has the child's total cost, and replaces any earlier one.
      totals.nanos += step.nanos - (totals.byChild.get(step.id) ?? 0);
      totals.estimated ||= step.estimated;
      totals.byChild.set(step.id, step.nanos);
    }
  },
);

/** What a run and all its descendants have cost, as far as they have reported. */
export function costOfTree(steps: Steps): { nanos: number; estimated: boolean } {
  const { nanos, estimated } = totalsOf(steps);
  return { nanos, estimated };
}

export const outputOf = ({ request, steps }: RunState): string | null =>
  request.task.kind === "conversation" ? answerOf(steps) : (lastOf(steps, "run.ended")?.output ?? null);

export function ledgerRowOf(run: RunState, agent: string): RunRow {
  const row = rowOf(run, agent);
  return {
    ...row,
    input: row.input.slice(0, PREVIEW_CHARS),
    output: row.output?.slice(0, PREVIEW_CHARS) ?? null,
    truncated: longestText(row) > PREVIEW_CHARS,
  };
}

/** What is left of a run once it has been deleted: how it ended and what it cost, as in the ledger. */
export function deletedViewOf(run: RunState, agent: string): Run {
  const error = run.record.status === "cancelled" ? ({ code: "cancelled", message: DELETED } as const) : null;
  const summary = summaryOf({ ...rowOf(run, agent), session: null, input: "", output: null, error });
  return { ...summary, waiting: null, tool_calls: [], captures: [], playbooks: [], children: [], warnings: [DELETED] };
}

/** The run, as the API shows it. */
export function viewOf({ agent, featureHooks }: WithFeatureHooks, run: RunState): Run {
  const { record, steps } = run;
  const calls = toolCallsOf(steps);
  const wait = record.status === "waiting" ? lastOf(steps, "run.waiting") : undefined;
  const view: Run = {
    ...summaryOf(rowOf(run, agent)),
    waiting: wait ? waitingOf(wait) : null,
    tool_calls: calls.map((call) => ({
      id: call.id,
      name: call.name,
      input: inputOf(call),
      status: call.result?.status ?? "pending",
      output: call.result ? shownOutput(steps, call.result) : null,
    })),
    captures: [...new Set(calls.flatMap(({ result }) => result?.captures ?? []))],
    playbooks: setupOf(steps)?.playbooks ?? [],
    children: childrenOf(steps).map(({ start: { id, agent, trigger }, report }) => ({
      id,
      agent,
      trigger,
      status: report?.status ?? "running",
      cost_usd: toDollars(report?.nanos ?? 0),
    })),
    warnings: stepsOf(steps, "run.warning").map(({ message }) => message),
    ...structuredOutputOf(run),
    ...(run.request.pin && { commit: run.request.pin }),
    ...(run.request.retryOf && { retry_of: run.request.retryOf }),
    ...extraInputOf(run),
  };
  return Object.assign(view, ...featureHooks.map((hook) => hook.view?.(run, view)));
}

function extraInputOf({ request: { task }, steps }: RunState): Pick<Run, "steering" | "attachments"> {
  const steering = stepsOf(steps, "steered").map(({ text, at }) => ({ input: text, at: isoTime(at) }));
  const attached = task.kind === "conversation" ? task.attachments : undefined;
  return {
    ...(steering.length > 0 && { steering }),
    ...(attached && { attachments: attached.map(({ mediaType, size }) => ({ media_type: mediaType, size })) }),
  };
}

function structuredOutputOf(run: RunState): Pick<Run, "output_json"> {
  const { task } = run.request;
  // A workflow whose answer has a schema has that among its params.
  const schema = task.kind === "procedure" ? task.params.output_schema : setupOf(run.steps)?.outputSchema;
  if (!isJsonObject(schema) || run.record.status !== "succeeded") return {};
  // The answer was validated before the run succeeded, unless a `run_end` hook replaced it after that.
  const isReplaced = stepsOf(run.steps, "hook.ran").some(({ point, change }) => point === "run_end" && change.output);
  const read = readStructured(outputOf(run) ?? "", isReplaced ? schema : {});
  return "value" in read ? { output_json: read.value } : {};
}

export const waitingOf = ({ reason, message, until }: Wait): Waiting => ({
  reason,
  message,
  until: until === null ? null : isoTime(until),
});

function rowOf(run: RunState, agent: string): RunRow {
  const { record, request, steps } = run;
  const accepted = lastOf(steps, "run.accepted");
  const { nanos, estimated } = costOfTree(steps);
  return {
    id: record.id,
    revision: run.nextSeq,
    agent,
    session: record.session,
    parent_run_id: request.ancestors[0]?.run ?? null,
    trigger: request.trigger,
    status: record.status,
    input: describeTask(request.task),
    output: outputOf(run),
    error: lastOf(steps, "run.ended")?.error ?? null,
    model: lastOf(steps, "model.started")?.model ?? accepted?.model ?? "",
    ...totalsOf(steps).usage,
    cost: nanos,
    cost_estimated: estimated,
    created_at: accepted?.at ?? 0,
    ended_at: record.endedAt,
  };
}

const addUsage = (a: Usage, b: Usage): Usage => ({
  input_tokens: a.input_tokens + b.input_tokens,
  cache_read_tokens: a.cache_read_tokens + b.cache_read_tokens,
  cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
  output_tokens: a.output_tokens + b.output_tokens,
});
