import * as z from "zod";
import { Input } from "../../contract/runs.ts";
import { Description, MAX_TOOLS, Model, Steps, ToolName } from "./fields.ts";

const Subagent = z.strictObject({
  description: Description,
  instructions: z.string().trim().min(1, "say what the sub-agent is to do"),
  /** A subset of the agent's tools. By default, all but `delegate` and the sub-agents. */
  tools: z.array(ToolName).max(MAX_TOOLS).optional(),
  model: Model.optional(),
  max_steps: Steps.default(10),
});
export type SubagentSpec = z.infer<typeof Subagent>;

export const Subagents = z.record(ToolName, Subagent).default({});

export const SubagentInput = z.strictObject({
  input: Input.describe("The whole task; it sees nothing of your conversation"),
});
