import type { Risk } from "../contract/agents.ts";
import type { Script } from "../models/script.ts";
import type { BuiltinName } from "./builtins.ts";
import type { PermissionMode } from "./config/agent-yaml.ts";
import type { BudgetSpec } from "./config/budget.ts";
import type { HttpToolSpec } from "./config/http-tools.ts";
import type { Rule } from "./config/rules.ts";
import type { SubagentSpec } from "./config/subagents.ts";

export { BUILTIN_NAMES } from "./builtins.ts";
export type { CapAction } from "./config/budget.ts";
export type { Condition } from "./config/rules.ts";
export type { BudgetSpec, BuiltinName, HttpToolSpec, PermissionMode, Rule, SubagentSpec };

export interface Skill {
  name: string;
  description: string;
  path: string;
}

/** An agent's folder, compiled. Keys are those of `agent.yaml`, with defaults filled in and models as PROVIDER/NAME. */
export interface AgentSpec {
  description: string;
  model: string;
  fallback_model?: string;
  helper_model?: string;
  max_output_tokens: number;
  context_window?: number;
  max_steps: number;
  max_concurrent_runs: number;
  budget: BudgetSpec;
  permission_mode: PermissionMode;
  allow: Rule[];
  ask: Rule[];
  deny: Rule[];
  /** The built-in tools that are offered: the default set or `tools`, with those configured, less `disabled_tools`. */
  builtin_tools: BuiltinName[];
  /** Risk classes that the owner has given to tools by name, in place of their own. */
  tool_risks: Record<string, Risk>;
  http_tools: Record<string, HttpToolSpec>;
  delegates: string[];
  max_delegation_depth: number;
  subagents: Record<string, SubagentSpec>;
  /** Prefixes inside the folder, such as `workspace/`; the empty one is all of it. Ask `mayWrite`. */
  write_paths: string[];
  read_only_paths: string[];
  /** The part of the system prompt that changes only with the configuration: instructions, persona, goal, tools.md. */
  persona: string;
  skills: Skill[];
  /** `scripted/NAME.yaml`, by NAME. */
  scripts: Record<string, Script>;
  /** One string for each entry that names a secret, which changes whenever that entry does. */
  secret_entries: string[];
}
