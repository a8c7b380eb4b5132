import type { AgentSpec } from "../config/agent-spec.ts";
import type { AnswerDestination } from "../contract/destinations.ts";
import type { RunEvent } from "../contract/events.ts";
import type { Run } from "../contract/runs.ts";
import type { Settings } from "../contract/settings.ts";
import type { ExtraPayers } from "./budget/holds.ts";
import type { AnswerCheck } from "./runs/loop/actions.ts";
import type { RunRequest, Task } from "./runs/request.ts";
import type { LoggedStep, RunState } from "./runs/steps/steps.ts";
import type { Workflow } from "./runs/workflows/workflow.ts";
import type { StagedNotes, Tool } from "./tools/tool.ts";
import type { RunScript } from "./tools/user-hooks.ts";

/** A source of runs other than a caller. Nobody is waiting for such a run, so it waits out a longer outage. */
export interface Trigger {
  /** Whether a run that a cap skips raises an alert. */
  alertsIfSkipped: boolean;
  /** Where answers go, by the `origin` of a run. A trigger that has only one source uses the empty name. */
  destinations(spec: AgentSpec): Record<string, { deliver?: AnswerDestination } | undefined>;
}

type Relation = "child" | "followUp" | "retry";

/** How a feature takes part in an agent's life. The hooks that are on every run's path must be quick. */
export interface AgentHooks {
  /** In the transaction of a commit that changes the configuration. `files.spec` may still be the old one. */
  onConfigured?(spec: AgentSpec): void;

  // Starting a run

  /** Keyed by the `trigger` of their runs. */
  triggers?: Record<string, Trigger>;
  /** Throws if the task cannot be done. It is not called for a pinned conversation, whose configuration is not loaded yet. */
  validateTask?(task: Task): void;
  /** Completes the request of a run that is about to be stored. */
  prepareRequest?(request: RunRequest, id: string): RunRequest;
  /** The fields that a run inherits from the run that led to it. */
  inherit?(from: RunState, as: Relation): Partial<RunRequest> | undefined;
  /** The commits, other than the request's own `pin`, whose configuration its descendants will use. */
  pinsOf?(request: RunRequest): string[];
  /** In the transaction that stores a run. */
  onAccepted?(run: RunState): void;
  /** Before `run.started` is stored. Returns text for its prompt, or throws to end it. */
  beforeStart?(run: RunState): Promise<string | undefined>;

  // Running

  /** Code-driven kinds of run, by name. */
  workflows?: Record<string, Workflow>;
  /** At a run's start: updates `tools`, and returns warnings for the run. Never rejects. */
  refreshTools?(spec: AgentSpec): Promise<string[]>;
  /** Tools that are known only at run time, such as a server's. */
  tools?(spec: AgentSpec): Tool[];
  /** Evaluates the `script` of a hook in agent.yaml. */
  runScript?: RunScript;
  /** Who pays for a run's calls, in addition to the run and its ancestors. */
  payersOf?(request: RunRequest): ExtraPayers | undefined;
  answerCheck?: AnswerCheck;
  /** Where a run's notes go, if they must not be written yet. */
  stagedNotes?(run: RunState, signal: AbortSignal): StagedNotes | undefined;
  /** After the transaction that stored a step. */
  onStep?(run: RunState, step: LoggedStep): void;
  /** In the transaction that gives a run its final status. */
  onEnded?(run: RunState): void;

  // Showing a run

  /** Adds to the run as the API shows it. */
  view?(run: RunState, view: Run): Partial<Run> | undefined;
  /** The event for one of its own kinds of step. */
  eventOf?(step: LoggedStep): RunEvent | undefined;
  /** Names by which the run's events can be filtered. */
  labelsOf?(request: RunRequest): Record<string, string | undefined>;
  /** Whether the prompt and the tool list of this run may have been deleted. */
  hasPrunedRequests?(run: RunState): boolean;

  // Timed work

  /** Starts whatever is due, without waiting for it. Called whenever the agent looks for work, which is often. */
  runDueWork?(): void;
  /** When `runDueWork` is next needed, from stored state alone. Infinity for never. */
  dueAt?(): number;
  /** Calls `runDueWork` and `dueAt` even while the agent has no files. */
  beforeFirstCommit?: true;
  /** Called by the Cron Trigger, for work that can wait minutes. */
  onSweep?(settings: Settings): void;

  // Erasing. Each is called in the transaction that erases.

  erase?(): void;
  eraseSession?(session: string): void;
  /** A run that a deleted session of another agent had delegated here. */
  eraseDelegate?(run: RunState): void;
  eraseRuns?(ids: string[]): void;
  /** The runs that continue this one without being its children. They are erased with it. */
  followUpsOf?(run: RunState): string[];
}

/** An agent's name and its features' hooks. */
export interface WithFeatureHooks {
  agent: string;
  featureHooks: AgentHooks[];
}

export const triggersOf = ({ featureHooks }: WithFeatureHooks): Partial<Record<string, Trigger>> =>
  Object.assign({}, ...featureHooks.map(({ triggers }) => triggers));

export const inheritedFields = (
  { featureHooks }: WithFeatureHooks,
  from: RunState,
  as: Relation,
): Partial<RunRequest> => Object.assign({}, ...featureHooks.map((hook) => hook.inherit?.(from, as)));

export const labelsOf = ({ featureHooks }: WithFeatureHooks, request: RunRequest): Record<string, string | undefined> =>
  Object.assign({}, ...featureHooks.map((hook) => hook.labelsOf?.(request)));

/** Whether nobody is waiting for the run's answer. */
export const isUnattended = (runtime: WithFeatureHooks, { unattended, origin, trigger }: RunRequest): boolean =>
  unattended ?? (origin !== undefined || triggersOf(runtime)[trigger] !== undefined);

export const answerChecksOf = ({ featureHooks }: WithFeatureHooks): AnswerCheck[] =>
  featureHooks.flatMap(({ answerCheck }) => answerCheck ?? []);
