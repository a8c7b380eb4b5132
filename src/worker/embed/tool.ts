import * as z from "zod";
import { ToolName } from "../../config/keys/fields.ts";
import { Risk } from "../../contract/agents.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { jsonSchemaOf, parse, type Schema } from "../../contract/standard-schema.ts";
import type { Tool as PipelineTool } from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { agentFormat } from "../compiler.ts";
import { withDeadline } from "./deadline.ts";
import { Callable, checked, mistake } from "./options.ts";

export interface ToolCall {
  env: Cloudflare.Env;
  /** Aborts when the run is cancelled or the time is up. */
  signal: AbortSignal;
  /** Names this call, and stays the same when it is run again after a crash. */
  key: string;
  agent: string;
  runId: string;
  session: string | null;
}

export interface Tool<Input = unknown> {
  description: string;
  /** Of an object. */
  input: Schema<Input>;
  /** `high_risk` unless given, which asks a person every time. */
  risk?: Risk;
  /** Whether running it twice under one `key` does no more than running it once. If so, a crash runs it again. */
  idempotent?: boolean;
  /** The most calls a run. */
  maxCalls?: number;
  /** 60 unless given, and at most 900. */
  timeoutS?: number;
  /** Change it when the tool's behaviour changes, and approvals given before no longer count. */
  fingerprint?: string;
  /** The model gets a string as it is, and anything else as JSON. */
  run(input: Input, call: ToolCall): unknown;
}

/** Gives `run` the type of its input. */
export const tool = <Input>(definition: Tool<Input>): Tool<Input> => definition;

/** Says that a call failed and changed nothing. Any other error of a tool that writes leaves its outcome unknown. */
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
export function adoptTool(name: string, given: Tool): (env: Cloudflare.Env) => PipelineTool {
  const subject = `the tool ${name}`;
  checked(subject, Name, name);
  const { description, risk, idempotent, maxCalls, timeoutS, fingerprint } = checked(subject, Definition, given);
  const inputSchema = inputSchemaOf(subject, given);

  return (env) => ({
    name,
    description,
    inputSchema,
    risk,
    writes: "unknown",
    idempotent,
    maxCalls,
    definition: { code: fingerprint ?? null },
    run: (written, { signal, key, agent, runId, scope }) =>
      withDeadline({ signal, timeoutS }, async (signal) => {
        // A copy, since the run's steps hold the original.
        const parsed = await parse(given.input, structuredClone(written)).catch((error) => ({
          problem: messageOf(error),
        }));
        if ("problem" in parsed) throw new HoldfastError("invalid_tool_input", parsed.problem);
        signal.throwIfAborted();
        try {
          const session = scope.session ?? null;
          const result = await given.run(parsed.value, { env, signal, key, agent, runId, session });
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
    throw mistake(subject, `input: ${messageOf(error)}`);
  }
}
