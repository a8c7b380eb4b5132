import type { HookPoint } from "../../../config/keys/hooks.ts";
import type { TemplateScope } from "../../../config/templates.ts";
import type { AnswerDestination } from "../../../contract/destinations.ts";
import type { Failure } from "../../../contract/errors.ts";
import type { CompactionMethod } from "../../../contract/events.ts";
import type { CriterionResult, ReviewDecision } from "../../../contract/review.ts";
import type { DelegationOptions, FinalStatus, HelperOptions, RunOptions } from "../../../contract/runs.ts";
import type { TeamDefinition } from "../../../contract/teams.ts";
import type { Stubs } from "../../../features/evals/case.ts";
import type {
  CallFault,
  CallOutcome,
  Connection,
  JsonObject,
  Part,
  StopReason,
  ToolDefinition,
  Tuning,
} from "../../../models/types.ts";
import type { Allowance, Charge } from "../../budget/bounds.ts";
import type { Payer } from "../../budget/holds.ts";
import type { HookVerdict } from "../../tools/hooks.ts";
import type { ToolResult } from "../../tools/pipeline.ts";
import type { Answer, ChildResult, PriorCall, Question, Wait } from "../../tools/tool.ts";
import type { Cut } from "../history/compaction/cut.ts";
import type { Attached } from "../history/entries.ts";
import { projection } from "./projection.ts";
import type { runs } from "./schema.ts";

// These shapes are stored, and old objects answer new Workers: they may gain optional fields and nothing else.

/** See client-tools.ts. */
export interface ClientTools {
  /** Under names that none of the agent's tools has. */
  definitions: ToolDefinition[];
  /** The run may end only with a call of one. */
  mustCall?: boolean;
  /** A hash of the conversation up to the request that the run works on. The runs of one request share it. */
  request: string;
}

export interface Conversation extends RunOptions {
  kind: "conversation";
  attachments?: Attached[];
  clientTools?: ClientTools;
  subagent?: string;
  /** Of a consultation: the whole prompt, in place of the agent's. */
  role?: string;
  /** Where the input came from, if strangers wrote some of it: "the webhook tickets". The model is warned. */
  untrusted?: string;
  /** `max_output_tokens` is for the answer alone, and thinking gets room on top. */
  addsThinking?: boolean;
}
export interface HelperBatch extends HelperOptions, Pick<Conversation, "addsThinking"> {
  kind: "helpers";
  max_output_tokens: number;
}
export type Delegations = { kind: "delegations" } & DelegationOptions;
/** See procedure.ts. `input` is what lists of runs show. */
export type WorkflowTask = {
  kind: "procedure";
  name: string;
  input: string;
  params: JsonObject;
  /** It is refused while the agent has an unfinished run of the same procedure. */
  exclusive?: boolean;
};
export type Task = Conversation | HelperBatch | Delegations | WorkflowTask;

/** Whether the agent itself speaks, with its persona and notes, and not a sub-agent or a consulted model. */
export const isMainAgentRun = (task: Task): boolean =>
  task.kind === "conversation" && task.subagent === undefined && task.role === undefined;

export type ChainLimits = Pick<TeamDefinition, "max_hops" | "max_runs" | "per_chain_usd">;

/** All that one outside event sets off in a team. It keeps the limits that its team had when it began. */
export interface ChainTerms {
  id: string;
  team: string;
  limits: ChainLimits;
}

/** Where in its chain a run or a message stands. */
export interface ChainPlace extends ChainTerms {
  /** The messages and timers between it and the outside event. */
  hop: number;
  /** The run that led to it. */
  cause?: string;
  /** A worker's maker, which also pays for its calls. */
  maker?: Payer;
}

/** The member that a run acts as, and the channel that woke it. */
export interface Seat {
  team: string;
  member: string;
  channel?: string;
}

/** What a run was asked to do, and for whom. */
export interface RunRequest {
  task: Task;
  trigger: string;
  session: string | null;
  /** The runs above it, its parent first. They all pay for its calls. */
  ancestors: Payer[];
  /** The name of the schedule, webhook or timer that started it. */
  origin?: string;
  /** Where its answer goes if it succeeds. */
  deliver?: AnswerDestination;
  critical?: boolean;
  /** Of a child: whether nobody waits for the run at the top. */
  unattended?: boolean;
  timeoutS?: number;
  /** Whose private files it reads and writes, here and in any agent below. See privacy.ts. */
  privateTo?: string;
  /** What templates see. */
  scope?: TemplateScope;
  /** How many more levels may delegate; the run at the top decides. */
  delegationsLeft?: number;
  /** The calls of its parent, or of the run that it follows, which count against it at the gate. */
  priorCalls?: PriorCall[];
  /** The escalated run that a person accepted, or sent back, with this one. */
  follows?: string;
  /** The run that this one repeats. */
  retryOf?: string;
  /** The message that it answers, by the chat client's id, and whether that was edited or asked again. See rewind.ts. */
  chatMessage?: { id: string; replaces: boolean };
  /** The commit or draft whose configuration it has. See pins.ts. */
  pin?: string;
  /** It and every run below it change nothing, and have these results of tools. See trial.ts. */
  trial?: Stubs;
  chain?: ChainPlace;
  seat?: Seat;
}

/** What a child is to do. It runs in its parent's agent unless it names another. */
export type ChildRequest = Pick<RunRequest, "task" | "trigger"> &
  Partial<Omit<RunRequest, "ancestors">> & { agent?: string };

export interface OutputLimit {
  maxOutputTokens: number;
  /** The limit from when an answer has been cut off. */
  outputCeiling?: number;
  /** What is added for a model that thinks. Absent if the limit is the owner's, which is never passed. */
  thinkingTokens?: number;
}

/** What stays fixed through a conversation. `prompt` and `tools` are ids of stored texts. */
export interface Setup extends OutputLimit {
  model: string;
  maxSteps: number;
  prompt: string[];
  tools: string;
  /** The date and time, as the first message tells it. */
  stamp: string;
  outputSchema?: JsonObject;
  /** It is reviewed, so its notes wait for the verdict. */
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
  | CallFault
  | "interrupted"
  | "stopped"
  | "cut_by_cap"
  /** The provider refused the definition of one `tool`. */
  | "bad_tool"
  /** The provider refused the output limit, and takes no more than `mostTokens`. */
  | "limit_too_high"
  /** By the output limit, and a higher one is allowed. */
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
  /** Rises when the child's cost does, as the runs below it settle. */
  revision: number;
  nanos: number;
  estimated: boolean;
  /** A sub-agent's calls, or a delegate's of unknown outcome, which count against its parent at the gate. */
  calls?: PriorCall[];
}

export interface RunResult {
  status: FinalStatus;
  error: Failure | null;
  /** Of a procedure. A conversation's is its last turn. */
  output?: string;
}

export interface ApprovalVerdict extends Answer {
  by?: string;
  always?: boolean;
}

export type { Wait };

export type Step =
  | { kind: "run.accepted"; order: RunRequest; model: string }
  /** A batch has no setup. */
  | { kind: "run.started"; setup?: Setup }
  | ({ kind: "run.waiting" } & Wait)
  | { kind: "run.resumed" }
  | { kind: "run.interrupted"; reason: string }
  | { kind: "run.warning"; message: string }
  /** Words to the model from someone other than the run's caller. */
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
  /** What a procedure has worked out. */
  | { kind: "noted"; ref: string; value: unknown }
  | ({ kind: "model.started" } & CallStart)
  | { kind: "text.delta" | "thinking.delta"; text: string }
  /** The text that this call has streamed so far has turned out to be thinking. */
  | { kind: "restart.delta"; callId: string }
  /** In place of a run's first delta, once they have all been deleted. */
  | { kind: "pruned.delta" }
  /** From whoever plays remote/NAME. The run settles the call when it wakes. */
  | { kind: "model.replied"; callId: string; outcome: CallOutcome; by: string }
  /** `fenced` holds the captures that the model wrote as text. */
  | ({ kind: "model.ended"; parts: Part[]; stop: StopReason; fenced?: string[] } & CallEnd)
  /** Without `retryAt`, a provider's fault is final for that model. */
  | ({
      kind: "model.discarded";
      reason: DiscardReason;
      message: string;
      retryAt?: number;
      text?: string;
      tool?: string;
      mostTokens?: number;
    } & CallEnd)
  /** `input` is there if it is not what the model wrote, as with bound inputs. */
  | { kind: "tool.started"; ref: string; input?: unknown }
  | ({ kind: "tool.ended"; ref: string } & ToolResult)
  /** `key` names the occasion within the run. */
  | ({ kind: "hook.ran"; key: string; point: HookPoint } & HookVerdict)
  | { kind: "approval.requested"; key: string; question: Question; expiresAt: number }
  /** A pause has stopped its clock. */
  | { kind: "approval.extended"; request: number; expiresAt: number }
  | ({ kind: "approval.decided"; request: number } & ApprovalVerdict)
  /** With `feedback`, the model hears it and tries again. */
  | {
      kind: "review.ended";
      gaps: string[];
      criteria?: CriterionResult[];
      explanation?: string;
      judge?: string;
      feedback?: string;
    }
  | { kind: "notes.kept" }
  /** After an escalated run's end: what a person decided, and the run that carries it out. */
  | { kind: "review.resolved"; decision: ReviewDecision; by: string; comment?: string; run: string }
  | { kind: "child.started"; id: string; agent: string; trigger: string; ref: string }
  | ({ kind: "child.reported" } & ChildReport)
  /** A batch's holds are all taken, with this much room for thinking in each. */
  | { kind: "batch.reserved"; thinkingTokens?: number }
  | { kind: "slot.failed"; slot: number; error: Failure }
  | ({ kind: "run.ended" } & RunResult);

export type LoggedStep<Kind extends Step["kind"] = Step["kind"]> = Step & { kind: Kind; seq: number; at: number };

export type RunRecord = typeof runs.$inferSelect;

export interface RunState {
  readonly head: RunRecord;
  readonly request: RunRequest;
  /** In order, without the deltas, which only events need. */
  readonly steps: LoggedStep[];
  nextSeq: number;
  /** The size of `steps` as they are stored. */
  chars: number;
}

export function stepsOf<Kind extends Step["kind"]>(steps: readonly LoggedStep[], kind: Kind): LoggedStep<Kind>[] {
  return steps.filter((step): step is LoggedStep<Kind> => step.kind === kind);
}

const latestByKind = projection(
  () => new Map<Step["kind"], LoggedStep>(),
  (latest, step: LoggedStep) => void latest.set(step.kind, step),
);

const hasKind = <Kind extends Step["kind"]>(step: LoggedStep | undefined, kind: Kind): step is LoggedStep<Kind> =>
  step?.kind === kind;

export function lastOf<Kind extends Step["kind"]>(
  steps: readonly LoggedStep[],
  kind: Kind,
): LoggedStep<Kind> | undefined {
  const step = latestByKind(steps).get(kind);
  return hasKind(step, kind) ? step : undefined;
}

/** The last step of a kind, unless one of the `closing` kinds has followed it. */
export function lastSince<Kind extends Step["kind"]>(
  steps: readonly LoggedStep[],
  kind: Kind,
  closing: Step["kind"][],
) {
  const step = lastOf(steps, kind);
  return step && closing.every((other) => (lastOf(steps, other)?.seq ?? -1) < step.seq) ? step : undefined;
}

/** The steps after the last one of any of these kinds. */
export function stepsSince(steps: readonly LoggedStep[], ...kinds: Step["kind"][]): LoggedStep[] {
  return steps.slice(steps.findLastIndex(({ kind }) => kinds.includes(kind)) + 1);
}

/** Undefined until a conversation has started, and for any other kind of run. */
export const setupOf = (steps: readonly LoggedStep[]): Setup | undefined => lastOf(steps, "run.started")?.setup;
