import type { AgentSpec } from "../../../config/agent-spec.ts";
import type { Failure } from "../../../contract/errors.ts";
import type { LimitHistory } from "../model-call/output-limit.ts";
import type { ToolCallState } from "../steps/queries.ts";
import {
  type Conversation,
  type Delegations,
  type HelperBatch,
  type LoggedStep,
  type Refusal,
  type RunResult,
  type Setup,
  type Step,
  stepsOf,
  type Wait,
  type WorkflowTask,
} from "../steps/steps.ts";
import type { HookDecision, HookInvocation } from "./hook-state.ts";

// What the loop decides from, and what it can decide.

export interface ModelTurn extends LimitHistory {
  task: Conversation;
  setup: Setup;
  model: string;
  /** For while the model fails, and for a cap whose action is `fallback`. */
  fallback: string | undefined;
  /** The models whose answer a lowered limit has just cut short. A still lower limit would cut it again. */
  cutShort: string[];
  withholdTools: boolean;
  /** The tools whose definitions a provider has refused. */
  omittedTools: string[];
  /** The provider has just refused the history, which has to be compacted first. */
  refused?: { refusal: Refusal; error: Failure };
}

/** An answer that is to be reviewed. `turn` is the step that gave it. */
export interface Answered {
  task: Conversation;
  answer: string;
  turn: number;
  turnsLeft: number;
}

export type Action =
  | { kind: "start" }
  | ({ kind: "call-model" } & ModelTurn)
  | { kind: "summarise"; compaction: LoggedStep<"compaction.started"> }
  | { kind: "run-tools"; task: Conversation; calls: ToolCallState[] }
  | { kind: "pass-checkpoint"; checkpoint: HookInvocation }
  | ({ kind: "review" } & Answered)
  | { kind: "keep-notes" }
  | { kind: "record"; step: Step }
  | { kind: "reserve-batch" | "work-batch"; task: HelperBatch | Delegations }
  | { kind: "advance"; task: WorkflowTask }
  | ({ kind: "wait" } & Wait)
  | ({ kind: "finish" } & RunResult);

export type LoopRules = Partial<Pick<AgentSpec, "fallback_model" | "hooks" | "review">>;

/** A conversation that has started. */
export interface LoopState {
  steps: LoggedStep[];
  task: Conversation;
  setup: Setup;
  spec: LoopRules;
  now: number;
}

export const turnsLeft = ({ steps, setup }: LoopState): number => setup.maxSteps - stepsOf(steps, "model.ended").length;

export const toAction = (obstacle: HookDecision | undefined): Action | undefined =>
  obstacle?.kind === "refused" ? fail(obstacle.error) : obstacle;

export const fail = (error: Failure): Action => ({ kind: "finish", status: "failed", error });
