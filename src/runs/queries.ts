import type { Part } from "../models/types.ts";
import { valueAt } from "../spec/templates.ts";
import { shownInput } from "../tools/input.ts";
import type { PendingCall } from "../tools/pipeline.ts";
import type { PriorCall } from "../tools/tool.ts";
import { type Logged, type RunState, stepsOf } from "./steps.ts";

// What a run's steps say. Everything here is pure.

export interface ToolCallState extends PendingCall {
  /** The turn and the position in it. The provider's `id` need not be unique. */
  ref: string;
  id: string;
  /** The input that it ran with, if that is not what the model wrote. */
  ranWith?: unknown;
  result?: Logged<"tool.ended">;
}

export type ModelCallEnd = Logged<"model.ended" | "model.discarded">;

export const isCallEnd = (step: Logged): step is ModelCallEnd =>
  step.kind === "model.ended" || step.kind === "model.discarded";

export const textOf = (parts: Part[]): string => parts.map((part) => (part.type === "text" ? part.text : "")).join("");

export const refOf = (turn: Logged<"model.ended">, position: number): string => `${turn.seq}-${position}`;

/** The calls of a turn that was cut short never run: the model had not finished saying what it wanted. */
export const callsRun = ({ stop }: Logged<"model.ended">): boolean => stop === "end" || stop === "tool_calls";

export const askedForTools = ({ parts }: Logged<"model.ended">): boolean =>
  parts.some(({ type }) => type === "tool_call");

/** Every tool call of the run, in the order asked. A fenced capture is a call that the model hears no more of. */
export function toolCallsOf(steps: readonly Logged[]): ToolCallState[] {
  const started = new Map(stepsOf(steps, "tool.started").map((step) => [step.ref, step]));
  const results = new Map(stepsOf(steps, "tool.ended").map((step) => [step.ref, step]));
  return stepsOf(steps, "model.ended")
    .filter(callsRun)
    .flatMap((turn) => {
      const fenced = (turn.fenced ?? []).map((text) => ({ id: undefined, name: "atomic_capture", arguments: text }));
      return [...turn.parts.filter((part) => part.type === "tool_call"), ...fenced].map((call, position) => {
        const ref = refOf(turn, position);
        return {
          ref,
          id: call.id ?? `fenced-${ref}`,
          name: call.name,
          arguments: call.arguments,
          started: started.has(ref),
          ranWith: started.get(ref)?.input,
          result: results.get(ref),
        };
      });
    });
}

export const inputOf = (call: ToolCallState): unknown => call.ranWith ?? shownInput(call.arguments);

/** When the run last began a `read_file` of this path that succeeded. */
export function lastReadOf(steps: readonly Logged[], path: string): number | undefined {
  const read = toolCallsOf(steps).findLast(
    (call) => call.name === "read_file" && call.result?.status === "ok" && valueAt(inputOf(call), "path") === path,
  );
  return stepsOf(steps, "tool.started").find(({ ref }) => ref === read?.ref)?.at;
}

/** Model calls that count as sent and have no end. */
export function openCalls(steps: readonly Logged[]): Logged<"model.started">[] {
  const ended = new Set(steps.filter(isCallEnd).map(({ callId }) => callId));
  return stepsOf(steps, "model.started").filter(({ callId }) => !ended.has(callId));
}

/** The id of a conversation's next call and its hold. It is the same until that call is sent, whatever crashes. */
export const nextCallId = (runId: string, steps: readonly Logged[]): string =>
  `${runId}/${stepsOf(steps, "model.started").length + 1}`;

export interface ChildState {
  start: Logged<"child.started">;
  report?: Logged<"child.reported">;
}

export function childrenOf(steps: readonly Logged[]): ChildState[] {
  const reports = new Map(stepsOf(steps, "child.reported").map((report) => [report.id, report]));
  return stepsOf(steps, "child.started").map((start) => ({ start, report: reports.get(start.id) }));
}

/** The finished tool calls of this run and of its sub-agents, and those of its delegates whose outcome is unknown. */
export function callsMade(steps: readonly Logged[]): PriorCall[] {
  return [
    ...toolCallsOf(steps).flatMap(({ name, result }) => (result ? [{ name, status: result.status }] : [])),
    ...childrenOf(steps).flatMap(({ report }) => report?.calls ?? []),
  ];
}

/** All the calls that count against a run: those that it was handed with its order, and those made since. */
export const priorCallsOf = ({ order, steps }: RunState): PriorCall[] => [
  ...(order.priorCalls ?? []),
  ...callsMade(steps),
];

export const payersOf = ({ head, order }: RunState, agent: string) =>
  [{ run: head.id, agent, session: order.session }, ...order.ancestors] as const;
