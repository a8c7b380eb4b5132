import type { TemplateScope } from "../../config/templates.ts";
import type { AnswerDestination } from "../../contract/destinations.ts";
import type { DelegationOptions, HelperOptions, RunOptions } from "../../contract/runs.ts";
import type { JsonObject, ToolDefinition } from "../../models/types.ts";
import type { Payer } from "../budget/holds.ts";
import type { PriorCall } from "../tools/tool.ts";
import type { Attached } from "./history/entries.ts";

// What a run is asked to do. These types are stored, and pass between releases during a deploy, so they may only gain
// optional fields.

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
  /** For a consultation: the complete prompt, in place of the agent's. */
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

/** See workflows/workflow.ts. `input` is what lists of runs show. */
export type WorkflowTask = {
  kind: "procedure";
  name: string;
  input: string;
  params: JsonObject;
  /** Rejects the task while the agent has an unfinished run of the same workflow. */
  exclusive?: boolean;
};

export type Task = Conversation | HelperBatch | Delegations | WorkflowTask;

/** Whether the task asks a model one thing under a prompt of its own, as a summary or a judge does. */
export const isConsultation = (task: Task): boolean => task.kind === "conversation" && task.role !== undefined;

/** Whether the task is for the agent itself, with its persona and notes, not for a sub-agent or a consulted model. */
export const isMainAgentRun = (task: Task): boolean =>
  task.kind === "conversation" && task.subagent === undefined && !isConsultation(task);

/** By tool: the result of each call in turn. The last one repeats. */
export type Stubs = Record<string, (string | { error: string })[]>;

/** What a run was asked to do, and for whom. A feature adds its own fields with `declare module`. */
export interface RunRequest {
  task: Task;
  trigger: string;
  session: string | null;
  /** The parent first. They all pay for this run's calls. */
  ancestors: Payer[];
  /** The name of the schedule, webhook or timer that started it. */
  origin?: string;
  /** Where its answer goes if it succeeds. */
  deliver?: AnswerDestination;
  critical?: boolean;
  /** For a child: whether nobody is waiting for the root run. */
  unattended?: boolean;
  timeoutS?: number;
  /** Whose private files it reads and writes, here and in any agent below. See privacy.ts. */
  privateTo?: string;
  /** What templates see. */
  scope?: TemplateScope;
  /** How many more levels may delegate; the root run decides. */
  delegationsLeft?: number;
  /** The calls of its parent, or of the run that it follows, which count against it under the policy. */
  priorCalls?: PriorCall[];

  /** The run that this one repeats. */
  retryOf?: string;
  /** The chat message that it answers, by client id, and whether that was edited or resent. See `historyEndOf`. */
  chatMessage?: { id: string; replaces: boolean };
  /** The commit or draft whose configuration it has. See pins.ts. */
  pin?: string;
  /** Makes it a dry run, with these results of tools. See tool-calls/dry-run.ts. */
  trial?: Stubs;
}

/** What a child is to do. It runs in its parent's agent unless it names another. */
export type ChildRequest = Pick<RunRequest, "task" | "trigger"> &
  Partial<Omit<RunRequest, "ancestors">> & { agent?: string };

export const isDryRun = ({ trial }: RunRequest): boolean => trial !== undefined;

/** Every task but a conversation is a workflow. The two kinds of batch are stored with their parameters at the top. */
export const workflowOf = (task: Exclude<Task, Conversation>): { name: string; params: JsonObject } =>
  task.kind === "procedure" ? task : { name: task.kind, params: {} };

/** What lists of runs show as a task's input. */
export function describeTask(task: Task): string {
  switch (task.kind) {
    case "conversation":
    case "procedure":
      return task.input;
    case "helpers":
      return task.prompts.length === 1
        ? task.prompts.join()
        : `${task.prompts.length} prompts, the first: ${task.prompts[0]}`;
    case "delegations":
      return task.delegations.map(({ agent, input }) => `${agent}: ${input}`).join("\n");
  }
}
