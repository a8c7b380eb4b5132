import * as z from "zod";
import { ToolName } from "../../config/keys/fields.ts";
import { Risk } from "../../contract/agents.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { jsonSchemaOf, parse, type Schema } from "../../contract/standard-schema.ts";
import type { Tool as PipelineTool } from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { agentFormat } from "../compiler.ts";
import { withDeadline } from "../deadline.ts";
import { Callable, optionError, parseOption } from "./options.ts";

export interface ToolCall {
  env: Cloudflare.Env;
  /** Aborts when the run is cancelled or the timeout expires. */
  signal: AbortSignal;
  /** Identifies this call, and stays the same when it is run again after a crash. */
  key: string;
  agent: string;
  runId: string;
  session: string | null;
}

export interface Tool<Input = unknown> {
  description: string;
  /** Must describe an object. */
  input: Schema<Input>;
  /** Defaults to `high_risk`, which requires approval for every call. */
  risk?: Risk;
  /** Whether running it twice with one `key` is the same as running it once. If so, it is retried after a crash. */
  idempotent?: boolean;
  /** The maximum number of calls per run. */
  maxCalls?: number;
  /** 60 by default, and at most 900. */
  timeoutS?: number;
  /** Change this when the tool's behaviour changes, to invalidate earlier approvals. */
  fingerprint?: string;
  /** The model gets a string as it is, and anything else as JSON. */
  run(input: Input, call: ToolCall): unknown;
}

/** Gives `run` the type of its input. */
export const tool = <Input>(definition: Tool<Input>): Tool<Input> => definition;

/** The call failed and changed nothing. After any other error, the outcome of a tool that writes is unknown. */
export class ToolError extends Error {
  override name = "ToolError";
}

const Name = ToolName.refine(
  (name) => !agentFormat.tools.some((tool) => tool.name === name),
  "a built-in tool has this name",
).refine((name) => !name.includes("__"), "`__` is kept for the tools of MCP servers and runners");

const Definition = z.strictObject({
  description: z.string().trim().min(1).max(4000),
  input: z.custom((schema) => Object(schema)["~standard"], "must be a schema, such as z.object({})"),
  risk: Risk.default("high_risk"),
  idempotent: z.boolean().default(false),
  maxCalls: z.int().min(1).optional(),
  timeoutS: z.number().positive().max(900).default(60),
  fingerprint: z.string().optional(),
  run: Callable,
});

/** @internal */
export function adaptTool(name: string, definition: Tool): (env: Cloudflare.Env) => PipelineTool {
  const subject = `the tool ${name}`;
  parseOption(subject, Name, name);
  const { timeoutS, fingerprint, input, run, ...settings } = parseOption(subject, Definition, definition);
  const inputSchema = inputSchemaOf(subject, definition);

  return (env) => ({
    ...settings,
    name,
    inputSchema,
    writes: "unknown",
    definition: { code: fingerprint ?? null },
    run: (written, { signal, key, agent, runId, scope }) =>
      withDeadline({ signal, timeoutS }, async (signal) => {
        // A copy, since the run's steps hold the original.
        const parsed = await parse(definition.input, structuredClone(written)).catch((error) => ({
          problem: messageOf(error),
        }));
        if ("problem" in parsed) throw new HoldfastError("invalid_tool_input", parsed.problem);
        signal.throwIfAborted();
        try {
          const session = scope.session ?? null;
          const result = await definition.run(parsed.value, { env, signal, key, agent, runId, session });
          return typeof result === "string" ? result : (JSON.stringify(result) ?? "Done.");
        } catch (error) {
          throw error instanceof ToolError
            ? new HoldfastError("tool_failed", error.message)
            : new Error(messageOf(error));
        }
      }),
  });
}

function inputSchemaOf(subject: string, { input }: Tool): JsonObject {
  try {
    const { $schema: _, ...schema } = jsonSchemaOf(input);
    if (schema.type !== "object") throw new Error("A model writes an object, so use z.object({}).");
    return schema;
  } catch (error) {
    throw optionError(subject, `input: ${messageOf(error)}`);
  }
}
