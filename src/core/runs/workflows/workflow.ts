import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import type { JsonObject } from "../../../models/types.ts";
import { WAIT_FOR_CHILDREN } from "../../tools/child-runs.ts";
import type { Answer, Question, Wait } from "../../tools/tool.ts";
import type { HookInvocation } from "../loop/hook-state.ts";
import { readStructured } from "../loop/structured.ts";
import type { ChildRequest, Conversation } from "../request.ts";
import { type ChildReport, type RunResult, type RunState, type Step, stepsOf } from "../steps/steps.ts";

/**
 * A run that is driven by code and not by a model, such as a batch. It is called from the top each time that the run
 * wakes, so every effect and decision goes through its context, which stores them. It returns the run's result, or what
 * to wait for, or nothing to be called again at once. A `HoldfastError` fails the run.
 */
export type Workflow = (
  context: WorkflowContext,
  params: JsonObject,
) => Promise<RunResult | { wait: Wait } | undefined>;

/** Each `ref` identifies one operation in the run, and must be the same whenever the workflow reaches it again. */
export interface WorkflowContext {
  run: RunState;
  signal: AbortSignal;
  /** Computes a value and stores it as a step, so keep it under 1 MiB. A crash in between repeats `work`. */
  once<Value>(ref: string, shape: z.ZodType<Value>, work: () => Value | Promise<Value>): Promise<Value>;
  /** Starts a child run, once. Returns its report when it has ended. */
  child(ref: string, request: () => ChildRequest): ChildReport | undefined;
  /** Asks a fresh model, in a child run. Returns the answer when there is one, and throws if that run fails. */
  consult<Value>(ref: string, shape: z.ZodType<Value>, question: () => Consultation): Value | undefined;
  /** Stores a step, unless the attempt has been superseded. */
  append(step: Step): void;
  /** Adds to the run's warnings, once for each text. */
  warn(message: string): void;
  /** Runs the hooks of an invocation. `checkHooks` then returns their decision. */
  runHooks(invocation: HookInvocation): Promise<Wait | undefined>;
  askPerson(ref: string, question: Question): Answer | { wait: Wait };
}

/** What a workflow returns while it waits for a child. */
export const AWAIT_CHILDREN = { wait: WAIT_FOR_CHILDREN };

export const storedValueAt = ({ steps }: RunState, ref: string) =>
  stepsOf(steps, "noted").find((step) => step.ref === ref);

/** A question to a model with a prompt written by Holdfast, and none of the agent's persona, notes, tools or hooks. */
export interface Consultation
  extends Pick<Conversation, "input" | "model" | "max_output_tokens" | "addsThinking" | "temperature"> {
  role: string;
  /** What the ledger records it under: judge, dream, goal. */
  trigger: string;
}

/** The model must match the JSON Schema of `shape`, and is asked again if its answer does not fit. */
export function consultationRequest({ trigger, ...question }: Consultation, shape: z.ZodType): ChildRequest {
  const { $schema: _, ...output_schema } = z.toJSONSchema(shape, { io: "input" });
  return { trigger, task: { kind: "conversation", ...question, tools: [], output_schema } };
}

/** Throws the error of a consultation that did not succeed. */
export function consultationResult<Value>({ status, error, output }: ChildReport, shape: z.ZodType<Value>): Value {
  if (status !== "succeeded")
    throw new HoldfastError(error?.code ?? "internal", error?.message ?? `It ended as ${status}.`, error?.details);
  const read = readStructured(output ?? "", {});
  const parsed = shape.safeParse("value" in read ? read.value : undefined);
  if (parsed.success) return parsed.data;
  throw new HoldfastError(
    "invalid_output",
    `The model's answer is not in the expected format. ${z.prettifyError(parsed.error)}`,
  );
}
