import type { AgentSpec } from "../../../config/agent-spec.ts";
import type { Failure } from "../../../contract/errors.ts";
import type { JsonObject } from "../../../models/types.ts";
import type { Wait } from "../../tools/tool.ts";
import type { LimitHistory } from "../model-call/output-limit.ts";
import type { Conversation } from "../request.ts";
import type { ToolCallState } from "../steps/queries.ts";
import {
  type CompactionStart,
  type LoggedStep,
  type Refusal,
  type RunResult,
  type Setup,
  type Step,
  stepsOf,
} from "../steps/steps.ts";
import type { Workflow } from "../workflows/workflow.ts";
import type { HookDecision, HookInvocation } from "./hook-state.ts";

// What the loop decides from, and what it can decide.

export interface ModelTurn extends LimitHistory {
  task: Conversation;
  setup: Setup;
  model: string;
  /** Used while the model is failing, and for a cap whose action is `fallback`. */
  fallback: string | undefined;
  /** The models whose answer a lowered limit has just truncated. A still lower limit would truncate it again. */
  cutShort: string[];
  withholdTools: boolean;
  /** The tools whose definitions a provider has refused. */
  omittedTools: string[];
  /** The provider has just refused the history, which has to be compacted first. */
  refused?: { refusal: Refusal; error: Failure };
}

export type Action =
  | { kind: "start" }
  | ({ kind: "call-model" } & ModelTurn)
  | { kind: "summarise"; compaction: CompactionStart }
  | { kind: "run-tools"; task: Conversation; calls: ToolCallState[] }
  | { kind: "run-hooks"; invocation: HookInvocation }
  | { kind: "record"; step: Step }
  /** Calls a workflow, or one step of an answer check. */
  | { kind: "advance"; workflow: { name: string; params: JsonObject } | Workflow }
  | ({ kind: "wait" } & Wait)
  | ({ kind: "finish" } & RunResult);

/** Decides whether a conversation's answer is accepted. Its functions are pure, as the loop is. */
export interface AnswerCheck {
  appliesTo(task: Conversation, spec: LoopRules["spec"]): boolean;
  /** What is left to do about the latest answer. With `revise`, the model gets another turn. */
  next(state: LoopState, answer: string): Action | "revise" | undefined;
  /** What is left to do once the answer has also passed the `run_end` hooks. */
  beforeSuccess(state: LoopState): Action | undefined;
  /** The tools that it looks for among a run's calls. */
  requiredTools(spec: AgentSpec): string[];
}

export interface LoopRules {
  spec: Partial<AgentSpec>;
  checks: AnswerCheck[];
}

/** A conversation that has started. */
export interface LoopState extends LoopRules {
  steps: LoggedStep[];
  task: Conversation;
  setup: Setup;
}

export const turnsLeft = ({ steps, setup }: LoopState): number => setup.maxSteps - stepsOf(steps, "model.ended").length;

export const toAction = (decision: HookDecision | undefined): Action | undefined =>
  decision?.kind === "refused" ? fail(decision.error) : decision;

export const fail = (error: Failure): Action => ({ kind: "finish", status: "failed", error });
