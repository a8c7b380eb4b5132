import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { TemplateScope } from "../../config/templates.ts";
import type { Risk } from "../../contract/agents.ts";
import type { Approval, ApprovalStatus } from "../../contract/approvals.ts";
import type { Failure } from "../../contract/errors.ts";
import type { Rule } from "../../contract/rules.ts";
import type { Tier } from "../../contract/runners.ts";
import type { FinalStatus, HelperOptions, ToolStatus, Waiting } from "../../contract/runs.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import type { JsonObject, ToolDefinition } from "../../models/types.ts";
import type { Blobs } from "../../storage/blobs.ts";
import type { CaptureContext, CapturePlan } from "../files/capture.ts";
import type { FileView } from "../files/view.ts";
import { memoize } from "../methods.ts";

/** Work that a tool hands to a run of its own. */
export type ChildWork =
  | { kind: "delegate"; agent: string; input: string }
  | { kind: "subagent"; name: string; input: string }
  | { kind: "helpers"; options: HelperOptions };

export interface ChildResult {
  status: FinalStatus;
  output: string | null;
  error: Failure | null;
}

/** Why a run stops for now. It checks again at `until`, or when something wakes it. */
export interface Wait extends Omit<Waiting, "until"> {
  until: number | null;
  /** The run has just found its provider unreachable. */
  probed?: true;
}

/** What a person is asked. An approval is bound to `input` and `definition`. */
export interface Question extends Pick<Approval, "kind" | "tool" | "input" | "risk" | "why"> {
  definition?: string;
  /** The approval reason that `always` would waive, if any. */
  ground?: string;
}

export interface Answer {
  status: Exclude<ApprovalStatus, "pending">;
  reason?: string;
}

/** How earlier calls of a tool ended in this run. */
export interface PriorCall {
  name: string;
  status: ToolStatus;
  /** How many calls ended with this status; one if absent. */
  times?: number;
}

/** The notes that a run under review has captured, which nobody else sees until it has passed. */
export interface StagedNotes {
  textOf(path: string): string | undefined;
  /** `read` returns the folder with the earlier of these notes on top. */
  stage(edit: (read: CaptureContext["read"]) => Promise<CapturePlan>): Promise<void>;
}

/** All that a tool may touch. */
export interface ToolContext {
  agent: string;
  runId: string;
  /** Names this call within its run. */
  ref: string;
  /** Names this call everywhere, and stays the same when it is run again. */
  key: string;
  signal: AbortSignal;
  now(): number;
  /** When the run last did anything but wait, or came out of a pause. */
  askedAt: number;
  /** YYYY-MM-DD, in the fleet's time zone. */
  today(): string;
  /** As it is now, which may be later than the run's start. */
  spec: AgentSpec;
  scope: TemplateScope;
  writeCaptures: boolean;
  stagedNotes?: StagedNotes;
  priorCalls: PriorCall[];
  /** When this run last began a `read_file` of the path that succeeded. */
  readAt(path: string): number | undefined;
  /** The `deny` and `ask` rules of the agent and the fleet. */
  restrictions(): Rule[];
  /** The files that this run may see. */
  files: FileView;
  /** Whether this call may read the long output of that one, of the same agent. Throws if a hook forbids it. */
  mayReadOutput(runId: string, ref: string): boolean;
  blobs: Blobs;
  fetch: typeof fetch;
  readSecret(name: string): Promise<string | undefined>;
  /** Asks once for this call and kind of question, however often it is called. */
  askPerson(question: Question): Answer | { wait: Wait };
  /** Starts this call's child, once. Null until the child has ended. */
  child(work: ChildWork): ChildResult | null;
}

export type ToolReply =
  | string
  | { output: string; captures: string[] }
  /** The run waits, and calls the tool again when it is woken. */
  | { wait: Wait };

/**
 * What a tool may change: the agent's `files`, `other` state or the outside world, or only what its `children` change.
 * For `unknown`, which is all that can be said of an owner's own tools, its risk class decides.
 */
type Writes = "nothing" | "files" | "other" | "children" | "unknown";

export interface Tool extends ToolDefinition {
  risk: Risk;
  writes: Writes;
  /** Running it twice under one `key` does no more than running it once. */
  idempotent: boolean;
  /** Its server validates the input too, so a schema that cannot be applied here does not stop a call. */
  serverValidates?: boolean;
  /** The maximum per run of calls that succeeded or whose outcome is unknown. */
  maxCalls?: number;
  /** What else an approval is bound to, such as where the tool sends its input. */
  definition?: unknown;
  tier?: Tier;
  /** Once the call is authorised, and before it counts as started: what it must wait for, if anything. */
  ready?(context: ToolContext): Promise<Wait | undefined>;
  /** Whether an input that the model gave is dropped, before the rest is validated. */
  ignores?(key: string, value: unknown): boolean;
  /** Completes a valid input, as with bound values. Both the policy and `run` get the result. */
  resolve?(input: JsonObject, context: ToolContext): JsonObject;
  /** Throws a `HoldfastError` for a failure that the model should receive with its code. */
  run(input: JsonObject, context: ToolContext): Promise<ToolReply>;
}

export interface ZodToolOptions<Input extends z.ZodType>
  extends Pick<Tool, "name" | "description" | "risk" | "writes" | "resolve" | "definition"> {
  input: Input;
  /** True by default. Commits and children are idempotent under the call's `key`. */
  idempotent?: boolean;
  run(input: z.output<Input>, context: ToolContext): ToolReply | Promise<ToolReply>;
}

/** Converted on first use, since converting every tool's schema would slow the Worker's start. */
export const jsonSchemaOfInput = memoize((input: z.ZodType) => {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
  return schema;
});

export function zodTool<Input extends z.ZodType>(options: ZodToolOptions<Input>): Tool {
  const { input, run, idempotent = true, ...tool } = options;
  const inputSchema = jsonSchemaOfInput(input);
  return {
    ...tool,
    inputSchema,
    idempotent,
    // Some models fill in every input, and write null or "" for those that they have no use for.
    ignores: (key, value) => (value === null || value === "") && !inputSchema.required?.includes(key),
    run: async (raw, context) => run(parseOrThrow(input, raw, "invalid_tool_input"), context),
  };
}
