import { valueAt } from "../../../config/templates.ts";
import type { Part } from "../../../models/types.ts";
import { displayInput } from "../../tools/input.ts";
import type { PendingCall } from "../../tools/pipeline.ts";
import type { PriorCall } from "../../tools/tool.ts";
import { projection } from "./projection.ts";
import {
  type CallStartStep,
  type LoggedStep,
  type RunState,
  type Steps,
  stepsOf,
  stepsSince,
  type TurnStep,
} from "./steps.ts";

// Pure queries over a run's steps. Those that are made for each tool call take constant time, however long the run is.

export interface ToolCallState extends PendingCall {
  /** The turn and the position in it. The provider's `id` need not be unique. */
  ref: string;
  id: string;
  /** The input that it ran with, if that is not what the model wrote. */
  ranWith?: unknown;
  result?: LoggedStep<"tool.ended">;
}

export type ModelCallEnd = LoggedStep<"model.ended" | "model.discarded">;

export const isCallEnd = (step: LoggedStep): step is ModelCallEnd =>
  step.kind === "model.ended" || step.kind === "model.discarded";

export const textOf = (parts: Part[]): string => parts.map((part) => (part.type === "text" ? part.text : "")).join("");

export const refOf = (turn: TurnStep, position: number): string => `${turn.seq}-${position}`;

/** The calls of a turn that was truncated never run, because they may be incomplete. */
export const callsRun = ({ stop }: TurnStep): boolean => stop === "end" || stop === "tool_calls";

export const askedForTools = ({ parts }: TurnStep): boolean => parts.some(({ type }) => type === "tool_call");

interface Calls {
  all: ToolCallState[];
  /** By `ref`. */
  positions: Map<string, number>;
  /** Where the last turn's calls begin, and the first of them that has no result. */
  turnStart: number;
  firstOpen: number;
}

const callsOf = projection(
  (): Calls => ({ all: [], positions: new Map(), turnStart: 0, firstOpen: 0 }),
  (calls, step: LoggedStep) => {
    const { all, positions } = calls;
    if (step.kind === "model.ended") {
      calls.turnStart = calls.firstOpen = all.length;
      for (const call of callsIn(step)) positions.set(call.ref, all.push(call) - 1);
    } else if (step.kind === "tool.started" || step.kind === "tool.ended") {
      const position = positions.get(step.ref) ?? all.length;
      const call = all[position];
      // A copy, so that a call that a caller holds does not change.
      const change = step.kind === "tool.ended" ? { result: step } : { started: true, ranWith: step.input };
      if (call) all[position] = { ...call, ...change };
      while (all[calls.firstOpen]?.result) calls.firstOpen++;
    }
  },
);

/** A fenced capture is a call whose result the model never gets. */
function callsIn(turn: TurnStep): ToolCallState[] {
  if (!callsRun(turn)) return [];
  const fenced = (turn.fenced ?? []).map((text) => ({ id: undefined, name: "atomic_capture", arguments: text }));
  return [...turn.parts.filter((part) => part.type === "tool_call"), ...fenced].map((call, position) => {
    const ref = refOf(turn, position);
    return { ref, id: call.id ?? `fenced-${ref}`, name: call.name, arguments: call.arguments, started: false };
  });
}

/** Every tool call of the run, in the order asked. */
export const toolCallsOf = (steps: Steps): ToolCallState[] => [...callsOf(steps).all];

export function toolCallAt(steps: Steps, ref: string): ToolCallState | undefined {
  const { all, positions } = callsOf(steps);
  return all[positions.get(ref) ?? all.length];
}

export function lastTurnCalls(steps: Steps): ToolCallState[] {
  const { all, turnStart } = callsOf(steps);
  return all.slice(turnStart);
}

/** The last turn's calls within `reach` of the first that has no result. Undefined once they all have one. */
export function callsInProgress(steps: Steps, reach: number): ToolCallState[] | undefined {
  const { all, turnStart, firstOpen } = callsOf(steps);
  return firstOpen < all.length ? all.slice(Math.max(turnStart, firstOpen - reach), firstOpen + reach) : undefined;
}

export const inputOf = (call: ToolCallState): unknown => call.ranWith ?? displayInput(call.arguments);

const readsOf = projection(
  () => ({ startedAt: new Map<string, number>(), byPath: new Map<unknown, number>() }),
  ({ startedAt, byPath }, step: LoggedStep, steps) => {
    if (step.kind === "tool.started") startedAt.set(step.ref, step.at);
    if (step.kind !== "tool.ended" || step.status !== "ok") return;
    const [call, at] = [toolCallAt(steps, step.ref), startedAt.get(step.ref)];
    if (call?.name !== "read_file" || at === undefined) return;
    const path = valueAt(inputOf(call), "path");
    byPath.set(path, Math.max(at, byPath.get(path) ?? at));
  },
);

/** When the run last began a `read_file` of this path that succeeded. */
export const lastReadOf = (steps: Steps, path: string): number | undefined => readsOf(steps).byPath.get(path);

const openCallsById = projection(
  () => new Map<string, CallStartStep>(),
  (open, step: LoggedStep) => {
    if (step.kind === "model.started") open.set(step.callId, step);
    else if (isCallEnd(step)) open.delete(step.callId);
  },
);

/** Model calls that count as sent and have no end. */
export const openCalls = (steps: Steps): CallStartStep[] => [...openCallsById(steps).values()];

export const replyTo = (steps: Steps, start: CallStartStep) =>
  stepsOf(steps, "model.replied").find(({ callId }) => callId === start.callId);

/** A call to remote/NAME is sent by storing it. It stays open, across restarts, until a reply is stored beside it. */
export function openRemoteCall(steps: Steps) {
  const start = openCalls(steps).find(({ protocol }) => protocol === "remote");
  return start && { start, reply: replyTo(steps, start) };
}

const PROGRESS = ["model.ended", "tool.ended", "child.reported", "noted", "compacted"] as const;

/** The interruptions since the run last finished a step. */
export const interruptionsOf = (steps: Steps) => stepsOf(stepsSince(steps, ...PROGRESS), "run.interrupted");

/** The id of a conversation's next call and its hold. It is the same until that call is sent, whatever crashes. */
export const nextCallId = (runId: string, steps: Steps): string =>
  `${runId}/${stepsOf(steps, "model.started").length + 1}`;

export interface ChildState {
  start: LoggedStep<"child.started">;
  report?: LoggedStep<"child.reported">;
}

const childIndexOf = projection(
  () => ({ byId: new Map<string, ChildState>(), idsByRef: new Map<string, string>() }),
  ({ byId, idsByRef }, step: LoggedStep) => {
    if (step.kind === "child.started") {
      byId.set(step.id, { start: step });
      idsByRef.set(step.ref, step.id);
    } else if (step.kind === "child.reported") {
      const child = byId.get(step.id);
      if (child) byId.set(step.id, { ...child, report: step });
    }
  },
);

export const childrenOf = (steps: Steps): ChildState[] => [...childIndexOf(steps).byId.values()];

export const childWithId = (steps: Steps, id: string): ChildState | undefined => childIndexOf(steps).byId.get(id);

export const childAt = (steps: Steps, ref: string): ChildState | undefined =>
  childWithId(steps, childIndexOf(steps).idsByRef.get(ref) ?? "");

const tallyOf = projection(
  () => ({ tally: new Map<string, Required<PriorCall>>(), reported: new Set<string>() }),
  ({ tally, reported }, step: LoggedStep, steps) => {
    const count = ({ name, status, times = 1 }: PriorCall) => {
      if (status !== "ok" && status !== "unknown") return;
      const key = `${status} ${name}`;
      tally.set(key, { name, status, times: times + (tally.get(key)?.times ?? 0) });
    };
    const call = step.kind === "tool.ended" && toolCallAt(steps, step.ref);
    if (call) count({ name: call.name, status: step.status });
    // A child reports again when its cost rises, with the same calls.
    if (step.kind !== "child.reported" || reported.has(step.id)) return;
    reported.add(step.id);
    for (const made of step.calls ?? []) count(made);
  },
);

/**
 * The calls that had an effect or may have had one, counted by tool: those of this run and of its sub-agents, and
 * those of its delegates whose outcome is unknown.
 */
export const callsMade = (steps: Steps): PriorCall[] => [...tallyOf(steps).tally.values()];

/** All the calls that count against a run: those in its request, and those made since. */
export const priorCallsOf = ({ request, steps }: RunState): PriorCall[] => [
  ...(request.priorCalls ?? []),
  ...callsMade(steps),
];

export const payersOf = ({ record, request }: RunState, agent: string) =>
  [{ run: record.id, agent, session: request.session }, ...request.ancestors] as const;
