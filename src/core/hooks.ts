import type { AgentSpec } from "../config/agent-spec.ts";
import type { LoggedStep, RunRequest, RunState } from "./runs/steps/steps.ts";
import type { Workflow } from "./runs/workflows/workflow.ts";
import type { Tool } from "./tools/tool.ts";

/** How a feature that builds on runs, such as schedules, takes part in an agent's life. */
export interface AgentHooks {
  /** In the transaction of a commit that changes the configuration. The vault still has the old spec. */
  onConfigured?(spec: AgentSpec): void;
  /** Completes the order of a run that is about to be stored. It is on the path of every run, so it must be quick. */
  onAccepting?(request: RunRequest, id: string): RunRequest;
  /** In the transaction that stores a run. It is on the path of every run, so it must be quick. */
  onAccepted?(run: RunState): void;
  /** The commits, beside the order's own `pin`, whose configuration the runs below it will have. */
  pinsOf?(request: RunRequest): string[];
  /** Before a run of a chain starts. Gives text for its prompt, or throws to end it. */
  admit?(run: RunState): Promise<string | undefined>;
  /** Just after a step is stored. It is on the path of every run, so it must be quick and never throw. */
  onStep?(run: RunState, step: LoggedStep): void;
  /** In the transaction that gives a run its final status. */
  onEnded?(run: RunState): void;
  /** Starts whatever is due, detached. Called whenever the agent looks for work, which is often. */
  runDueWork?(): void;
  /** When `tend` is next needed, going only by what is stored. Infinity for never. */
  dueAt?(): number;
  /** Whether `tend` and `dueAt` are called even while the agent has no files. */
  beforeFirstCommit?: true;
  /** When the Cron Trigger's sweep comes by, for work that can wait minutes. */
  onSweep?(): void;
  /** In the transaction that erases the agent. */
  erase?(): void;
  /** In the transaction that deletes a session. */
  eraseSession?(session: string): void;
  /** The same, in another agent, to which that session had delegated this run. */
  eraseDelegate?(run: RunState): void;
  /** The runs of this agent that may have gone on from this one, without being below it. They are erased with it. */
  sequelsOf?(run: RunState): string[];
  /** In the transaction that erases these runs, with their session or with the run that they worked for. */
  eraseRuns?(ids: string[]): void;
  /** Whether the prompt and the tool list of this run may have been deleted. */
  hasPrunedRequests?(run: RunState): boolean;
  /** At a run's start: brings `tools` up to date, and gives warnings for the run. Never rejects. */
  refreshTools?(spec: AgentSpec): Promise<string[]>;
  /** The tools that it offers this agent, from memory or SQLite. */
  tools?(spec: AgentSpec): Tool[];
  /** The kinds of run that it adds, by name. */
  workflows?: Record<string, Workflow>;
}
