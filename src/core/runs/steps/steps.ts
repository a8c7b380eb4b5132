import type { HookPoint } from "../../../config/keys/hooks.ts";
import type { Failure } from "../../../contract/errors.ts";
import type { CompactionMethod } from "../../../contract/events.ts";
import type { FinalStatus } from "../../../contract/runs.ts";
import type {
  CallErrorKind,
  CallOutcome,
  Connection,
  JsonObject,
  Part,
  StopReason,
  Tuning,
} from "../../../models/types.ts";
import type { Allowance, Charge } from "../../budget/bounds.ts";
import type { ToolResult } from "../../tools/pipeline.ts";
import type { Answer, ChildResult, PriorCall, Question, Wait } from "../../tools/tool.ts";
import type { HookVerdict } from "../../tools/user-hooks.ts";
import type { Cut } from "../history/compaction/cut.ts";
import type { RunRequest } from "../request.ts";
import { projection } from "./projection.ts";
import type { runs } from "./schema.ts";

// A run is a log of steps. These types are stored, and pass between releases, so they may only gain optional fields.

export interface OutputLimit {
  maxOutputTokens: number;
  /** The limit to use once an answer has been truncated. */
  outputCeiling?: number;
  /** What is added for a model that thinks. Absent if the limit is the owner's, which is never exceeded. */
  thinkingTokens?: number;
}

/** What stays fixed through a conversation. `prompt` and `tools` are ids of stored texts. */
export interface Setup extends OutputLimit {
  model: string;
  maxSteps: number;
  prompt: string[];
  tools: string;
  /** The date and time, as written in the first message. */
  stamp: string;
  outputSchema?: JsonObject;
  /** Its answer is checked, so its notes wait until it has passed. */
  holdsNotes?: true;
  /** A hook may change or withhold what the model says. */
  screened?: true;
  /** The skills that a trigger put in the prompt. */
  playbooks?: string[];
}

/** A model call that has its hold and counts as sent. With the steps before it, this is the record of its request. */
export interface CallStart extends Allowance {
  callId: string;
  model: string;
  protocol: Connection["protocol"];
  tuning?: Tuning;
  requestBytes: number;
  /** The day that its charge belongs to. */
  day: string;
  /** The output limit was lowered to fit a cap. */
  lowered?: boolean;
  withholdTools?: boolean;
  /** The tools that are left out, since the provider has refused their definitions. */
  omittedTools?: string[];
  outageTimeoutS?: number;
  slot?: number;
}

export type CallEnd = Pick<CallStart, "callId" | "model" | "slot"> & { charge: Charge };

export type DiscardReason =
  | CallErrorKind
  | "interrupted"
  | "stopped"
  | "cut_by_cap"
  /** The provider refused the definition of one `tool`. */
  | "bad_tool"
  /** The provider refused the output limit, and accepts no more than `mostTokens`. */
  | "limit_too_high"
  /** Truncated by the output limit, when a higher one is allowed. */
  | "truncated"
  /** The model declined to answer. */
  | "declined"
  /** The provider refused a request that had an earlier run's attachments. */
  | "media";

export type NoteCause =
  "invalid_output" | "truncated" | "empty" | "repeating" | "wrap_up" | "call_required" | "malformed";

/** Why a provider has refused the history as it is. */
export type Refusal = "too_long" | "media";

interface Planned {
  cut: Cut;
  model: string;
  /** Estimated tokens: of the system prompt and tool list, and of the whole request. */
  prompt: number;
  tokensBefore: number;
  refusal?: Refusal;
}

export interface SummaryPlan extends Planned {
  method: "summarised";
  summaryTokens: number;
  /** How much of the transcript one call reads. */
  partBytes: number;
  /** The request still fits, so nothing need be dropped if the summary fails. */
  canWait: boolean;
}

export type Plan = SummaryPlan | (Planned & { method: "bounded" | "cleared" });

export interface ChildReport extends ChildResult {
  id: string;
  /** Rises when the child's cost does, as its descendants settle. */
  revision: number;
  nanos: number;
  estimated: boolean;
  /** A sub-agent's calls, or a delegate's of unknown outcome, which count against its parent under the policy. */
  calls?: PriorCall[];
}

export interface RunResult {
  status: FinalStatus;
  error: Failure | null;
  /** A workflow's output. A conversation's output is its last turn. */
  output?: string;
}

export interface ApprovalVerdict extends Answer {
  by?: string;
  always?: boolean;
}

/** A feature adds its kinds of step with `declare module`. If one has `feedback`, that text is sent to the model. */
// biome-ignore lint/suspicious/noEmptyInterface: it exists to be extended.
export interface FeatureSteps {}
export type FeatureStep = { [Kind in keyof FeatureSteps]: { kind: Kind } & FeatureSteps[Kind] }[keyof FeatureSteps];

export type Step =
  | { kind: "run.accepted"; order: RunRequest; model: string }
  /** A batch has no setup. */
  | { kind: "run.started"; setup?: Setup }
  | ({ kind: "run.waiting" } & Wait)
  | { kind: "run.resumed" }
  | { kind: "run.interrupted"; reason: string }
  | { kind: "run.warning"; message: string }
  /** A message to the model from someone other than the run's caller. */
  | { kind: "note"; text: string; cause?: NoteCause }
  /** A message from the run's caller, and the point where the one with that `seq` joins the history. */
  | { kind: "steered"; text: string; keyHash?: string }
  | { kind: "steering.heard"; message: number }
  /** Only a compaction that needs a summary has a start. It is postponed if that fails and can wait. */
  | { kind: "compaction.started"; plan: SummaryPlan }
  | { kind: "compaction.postponed" }
  | ({ kind: "compacted"; method: CompactionMethod; tokensAfter: number } & Pick<
      Plan,
      "cut" | "tokensBefore" | "refusal"
    >)
  /** A value that a workflow has stored with `once`. */
  | { kind: "noted"; ref: string; value: unknown }
  | ({ kind: "model.started" } & CallStart)
  | { kind: "text.delta" | "thinking.delta"; text: string }
  /** The text that this call has streamed so far has turned out to be thinking. */
  | { kind: "restart.delta"; callId: string }
  /** In place of a run's first delta, once they have all been deleted. */
  | { kind: "pruned.delta" }
  /** From whoever answers for remote/NAME. The run settles the call when it wakes. */
  | { kind: "model.replied"; callId: string; outcome: CallOutcome; by: string }
  /** `fenced` holds the captures that the model wrote as text. */
  | ({ kind: "model.ended"; parts: Part[]; stop: StopReason; fenced?: string[] } & CallEnd)
  /** Without `retryAt`, a provider's error is final for that model. */
  | ({
      kind: "model.discarded";
      reason: DiscardReason;
      message: string;
      retryAt?: number;
      text?: string;
      tool?: string;
      mostTokens?: number;
    } & CallEnd)
  /** `input` is set if it is not what the model wrote, as with bound inputs. */
  | { kind: "tool.started"; ref: string; input?: unknown }
  | ({ kind: "tool.ended"; ref: string } & ToolResult)
  /** `key` identifies the invocation within the run. */
  | ({ kind: "hook.ran"; key: string; point: HookPoint } & HookVerdict)
  | { kind: "approval.requested"; key: string; question: Question; expiresAt: number }
  /** A pause has stopped its clock. */
  | { kind: "approval.extended"; request: number; expiresAt: number }
  | ({ kind: "approval.decided"; request: number } & ApprovalVerdict)
  | { kind: "child.started"; id: string; agent: string; trigger: string; ref: string }
  | ({ kind: "child.reported" } & ChildReport)
  /** A batch's holds are all taken, with this much room for thinking in each. */
  | { kind: "batch.reserved"; thinkingTokens?: number }
  | { kind: "slot.failed"; slot: number; error: Failure }
  | ({ kind: "run.ended" } & RunResult)
  | FeatureStep;

export type LoggedStep<Kind extends Step["kind"] = Step["kind"]> = Step & { kind: Kind; seq: number; at: number };

export type Steps = readonly LoggedStep[];
export type CallStartStep = LoggedStep<"model.started">;
/** A model turn that joined the history. */
export type TurnStep = LoggedStep<"model.ended">;
export type CompactionStart = LoggedStep<"compaction.started">;

export type RunRecord = typeof runs.$inferSelect;

export interface RunState {
  readonly record: RunRecord;
  readonly request: RunRequest;
  /** In order, without the deltas, which only events need. */
  readonly steps: LoggedStep[];
  nextSeq: number;
  /** The size of `steps` as they are stored. */
  chars: number;
}

export function stepsOf<Kind extends Step["kind"]>(steps: Steps, kind: Kind): LoggedStep<Kind>[] {
  return steps.filter((step): step is LoggedStep<Kind> => step.kind === kind);
}

const latestByKind = projection(
  () => new Map<Step["kind"], LoggedStep>(),
  (latest, step: LoggedStep) => void latest.set(step.kind, step),
);

const hasKind = <Kind extends Step["kind"]>(step: LoggedStep | undefined, kind: Kind): step is LoggedStep<Kind> =>
  step?.kind === kind;

export function lastOf<Kind extends Step["kind"]>(steps: Steps, kind: Kind): LoggedStep<Kind> | undefined {
  const step = latestByKind(steps).get(kind);
  return hasKind(step, kind) ? step : undefined;
}

/** The last step of a kind, unless one of the `closing` kinds has followed it. */
export function lastSince<Kind extends Step["kind"]>(steps: Steps, kind: Kind, closing: Step["kind"][]) {
  const step = lastOf(steps, kind);
  return step && closing.every((other) => (lastOf(steps, other)?.seq ?? -1) < step.seq) ? step : undefined;
}

/** The steps after the last one of any of these kinds. */
export function stepsSince(steps: Steps, ...kinds: Step["kind"][]): LoggedStep[] {
  return steps.slice(steps.findLastIndex(({ kind }) => kinds.includes(kind)) + 1);
}

/** Undefined until a conversation has started, and for any other kind of run. */
export const setupOf = (steps: Steps): Setup | undefined => lastOf(steps, "run.started")?.setup;
