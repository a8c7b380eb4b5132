import type * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { ToolDeclaration } from "../../config/format.ts";
import type { AgentHost } from "../host.ts";
import { memoize } from "../methods.ts";
import {
  jsonSchemaOfInput,
  type Tool,
  type ToolContext,
  type ToolReply,
  type ZodToolOptions,
  zodTool,
} from "./tool.ts";

/** A tool that comes with Holdfast. The compiler checks an agent's rules against the same declaration that runs it. */
export interface BuiltinTool extends ToolDeclaration {
  /** For a tool that is offered `atRunTime`. */
  isAvailable?(host: AgentHost): boolean;
  create(host: AgentHost, spec: AgentSpec): Tool;
}

interface Definition<Input extends z.ZodType>
  extends Omit<BuiltinTool, "inputSchema" | "create">,
    Omit<ZodToolOptions<Input>, "description" | "definition" | "run"> {
  description: string | ((spec: AgentSpec, agent: string) => string);
  /** What else an approval is bound to. */
  definition?(spec: AgentSpec, agent: string): unknown;
  run(input: z.output<Input>, context: ToolContext, host: AgentHost): ToolReply | Promise<ToolReply>;
}

export function defineTool<Input extends z.ZodType>(tool: Definition<Input>): BuiltinTool {
  const { name, input, risk, writes, idempotent, resolve, description, definition, run, ...availability } = tool;
  return {
    ...availability,
    name,
    inputSchema: () => jsonSchemaOfInput(input),
    create: (host, spec) =>
      zodTool({
        ...{ name, input, risk, writes, idempotent, resolve },
        description: typeof description === "string" ? description : description(spec, host.agent),
        definition: definition?.(spec, host.agent),
        run: (valid, context) => run(valid, context, host),
      }),
  };
}

/** Returns the built-in tools that a configuration offers. Each is created once for each spec. */
export function builtinToolsOf(host: AgentHost, tools: BuiltinTool[]): (spec: AgentSpec) => Tool[] {
  const createdFor = memoize((_: AgentSpec) => new Map<BuiltinTool, Tool>());
  return (spec) => {
    const created = createdFor(spec);
    return tools
      .filter(({ name, isAvailable }) => isAvailable?.(host) ?? spec.builtin_tools.includes(name))
      .map((builtin) => {
        const tool = created.get(builtin) ?? builtin.create(host, spec);
        created.set(builtin, tool);
        return tool;
      });
  };
}
