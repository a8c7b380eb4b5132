import type { Failure } from "../../contract/errors.ts";
import {
  type ChildState,
  childrenOf,
  costOfTree,
  isCallEnd,
  type LoggedStep,
  lastOf,
  type ModelCallEnd,
  type RunState,
  stepsOf,
  type ToolCallState,
  toDollars,
  toolCallsOf,
} from "../../core/index.ts";
import { splitModel } from "../../models/names.ts";
import { calledModel } from "../../models/route.ts";
import { sha256 } from "../../storage/ids.ts";
import { truncate } from "../alerts/index.ts";
import { contentOfCall, contentOfRun, contentOfTool, FINISH_REASONS } from "./content.ts";

/** A model may invent a tool's name, and a provider may answer with a whole page. */
const NAME_CHARS = 128;
const MESSAGE_CHARS = 1000;

type Attributes = Record<string, string | string[] | number | boolean | undefined>;

/** Times are in milliseconds. */
export interface Span {
  traceId: string;
  id: string;
  parentId?: string;
  name: string;
  /** Whether it represents a request to another service. */
  isClient?: boolean;
  start: number;
  end: number;
  attributes: Attributes;
  events?: { name: string; at: number; attributes: Attributes }[];
  /** Set if it failed. Empty unless content is included, since errors tend to quote content. */
  error?: string;
}

/** A span before it is put in its run, and before its content is kept or left out. */
interface Draft extends Omit<Span, "traceId" | "error"> {
  failure?: Pick<Failure, "message"> & { code: string };
  content?: () => Attributes;
}

/** The spans of an ended run, named by OpenTelemetry's GenAI conventions. */
export function* spansOf(run: RunState, options: { agent: string; includeContent: boolean }): Generator<Span> {
  const { agent, includeContent } = options;
  const traceId = traceIdOf(run);
  const shared = {
    "holdfast.run.id": run.record.id,
    "gen_ai.agent.name": agent,
    "gen_ai.conversation.id": run.request.session ?? undefined,
  };
  for (const { failure, content, attributes, ...span } of draftsOf(run, agent)) {
    yield {
      traceId,
      parentId: spanId("run", run.record.id),
      ...span,
      attributes: { ...shared, ...attributes, "error.type": failure?.code, ...(includeContent && content?.()) },
      error: failure && (includeContent ? truncate(failure.message, MESSAGE_CHARS) : ""),
    };
  }
}

function* draftsOf(run: RunState, agent: string): Generator<Draft> {
  const { steps } = run;
  const end = lastOf(steps, "run.ended");
  if (!end) return;

  const callEnds = new Map(steps.filter(isCallEnd).map((step) => [step.callId, step]));
  for (const start of stepsOf(steps, "model.started")) {
    const callEnd = callEnds.get(start.callId);
    if (callEnd) yield modelSpan(run, start, callEnd);
  }

  const children = new Map(childrenOf(steps).map((child) => [child.start.ref, child]));
  for (const call of toolCallsOf(steps)) {
    if (call.result) yield toolSpan(run, { ...call, result: call.result }, children.get(call.ref));
    children.delete(call.ref);
  }
  for (const child of children.values()) yield childStartSpan(child, end.at);

  yield runSpan(run, agent, end);
}

/** Tokens are on the model calls only, so that a sum over a trace counts them once. */
function runSpan(run: RunState, agent: string, end: LoggedStep<"run.ended">): Draft {
  const { record, request, steps } = run;
  const [accepted] = stepsOf(steps, "run.accepted");
  const { provider, name } = splitModel(accepted?.model ?? "");
  return {
    id: spanId("run", record.id),
    parentId: request.ancestors.length > 0 ? spanId("start", record.id) : undefined,
    name: `invoke_agent ${agent}`,
    start: accepted?.at ?? end.at,
    end: end.at,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.provider.name": provider,
      "gen_ai.request.model": name,
      "holdfast.run.status": end.status,
      "holdfast.run.trigger": request.trigger,
      "holdfast.run.origin": request.origin,
      "holdfast.run.parent_id": request.ancestors[0]?.run,
      "holdfast.run.cost_usd": toDollars(costOfTree(steps).nanos),
    },
    events: steps.flatMap((step) => {
      const attributes = eventOf(step);
      return attributes ? [{ name: step.kind, at: step.at, attributes }] : [];
    }),
    failure: end.error ?? undefined,
    content: () => contentOfRun(run),
  };
}

/** The steps that explain the gaps between a run's spans. */
function eventOf(step: LoggedStep): Attributes | undefined {
  switch (step.kind) {
    case "run.started":
    case "run.resumed":
    case "run.interrupted":
      return {};
    case "run.waiting":
      return { reason: step.reason };
    case "approval.decided":
      return { status: step.status };
    default:
      return undefined;
  }
}

function modelSpan(run: RunState, start: LoggedStep<"model.started">, end: ModelCallEnd): Draft {
  const { provider, name } = splitModel(calledModel(start));
  const { usage, nanos, estimated } = end.charge;
  return {
    id: spanId("model", start.callId),
    name: `chat ${name}`,
    isClient: true,
    start: start.at,
    end: end.at,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider,
      "gen_ai.request.model": name,
      "gen_ai.request.max_tokens": start.outputTokens,
      "gen_ai.response.finish_reasons": end.kind === "model.ended" ? [FINISH_REASONS[end.stop]] : undefined,
      "gen_ai.usage.input_tokens": usage.input_tokens,
      "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
      "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
      "gen_ai.usage.output_tokens": usage.output_tokens,
      "holdfast.call.cost_usd": toDollars(nanos),
      "holdfast.call.cost_estimated": estimated,
    },
    failure: end.kind === "model.discarded" ? { code: end.reason, message: end.message } : undefined,
    content: () => contentOfCall(run, end),
  };
}

function toolSpan(
  run: RunState,
  call: ToolCallState & { result: LoggedStep<"tool.ended"> },
  child?: ChildState,
): Draft {
  const { ref, result } = call;
  const name = truncate(call.name, NAME_CHARS);
  // A call that was refused never started.
  const start = stepsOf(run.steps, "tool.started").find((step) => step.ref === ref) ?? result;
  // An error result begins with its code.
  const code = /^[a-z_]{1,64}(?=:)/.exec(result.output)?.[0] ?? result.status;
  return {
    id: child ? spanId("start", child.start.id) : spanId("tool", `${run.record.id}/${ref}`),
    name: `execute_tool ${name}`,
    start: Math.min(start.at, child?.start.at ?? Infinity),
    end: result.at,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": truncate(call.id, NAME_CHARS),
      "holdfast.tool.status": result.status,
    },
    failure: result.status === "ok" ? undefined : { code, message: code },
    content: () => contentOfTool(run, call),
  };
}

/** For a child that no tool started, such as one of a batch of delegations. */
function childStartSpan({ start, report }: ChildState, runEnd: number): Draft {
  return {
    id: spanId("start", start.id),
    name: `${start.trigger} ${start.agent}`,
    start: start.at,
    end: Math.min(report?.at ?? Infinity, runEnd),
    attributes: {},
    failure: report?.error ?? undefined,
  };
}

// Ids derive from run ids, so a child in another object can compute its parent's span id by itself.

/** A whole tree of runs is one trace. */
export const traceIdOf = ({ record, request }: RunState): string =>
  sha256(`trace/${request.ancestors.at(-1)?.run ?? record.id}`).slice(0, 32);

/** `start` is the span, in a child's parent, that started the child. */
const spanId = (kind: "run" | "model" | "tool" | "start", subject: string): string =>
  sha256(`${kind}/${subject}`).slice(0, 16);
