import type { Risk } from "../contract/agents.ts";
import type { StandingGoal } from "../features/goals/standing-goal-file.ts";
import type { Script } from "../models/script.ts";
import type { ToolDefinition } from "../models/types.ts";
import type { BuiltinName } from "./builtins.ts";
import type { AgentYaml, PermissionMode } from "./keys/agent-yaml.ts";
import type { BudgetSpec } from "./keys/budget.ts";
import type { HookSpec } from "./keys/hooks.ts";
import type { HttpToolSpec } from "./keys/http-tools.ts";
import type { SubagentSpec } from "./keys/subagents.ts";

export type { BuiltinName, HttpToolSpec, PermissionMode, SubagentSpec };

export interface Skill {
  name: string;
  description: string;
  path: string;
  version: string | null;
  /** With any, it is a playbook too: a run whose input has one gets the skill in its prompt. */
  triggers: string[];
}

/** What a folder is compiled against, of the code that was given to `createHoldfast`. */
export interface CodeOutline {
  tools: ToolDefinition[];
  hooks: HookSpec[];
}

/** The keys of `agent.yaml` that no other file has a say in. */
type PlainKey =
  | "description"
  | "keywords"
  | "max_output_tokens_ceiling"
  | "context_window"
  | "max_steps"
  | "memory"
  | "memory_tokens"
  | "search_sessions"
  | "journal"
  | "output_schema"
  | "max_concurrent_runs"
  | "max_delegation_depth"
  | "permission_mode"
  | "allow"
  | "ask"
  | "deny"
  | "disabled_tools"
  | "approval_timeout_s"
  | "web_hosts"
  | "mcp_servers"
  | "runners"
  | "review"
  | "schedules"
  | "timers"
  | "webhooks"
  | "email"
  | "alerts";

/** An agent's folder, compiled. Keys are those of `agent.yaml`, with defaults filled in and models as PROVIDER/NAME. */
export interface AgentSpec extends Pick<AgentYaml, PlainKey> {
  model: string;
  fallback_model?: string;
  helper_model?: string;
  max_output_tokens: number;
  /** The folder sets no limit, so a model that thinks gets room on top of the default. */
  has_default_output_limit: boolean;
  budget: BudgetSpec;
  /** The built-in tools that are offered: the default set or `tools`, with those configured, less `disabled_tools`. */
  builtin_tools: BuiltinName[];
  /** Risk classes that the owner has given to tools by name, in place of their own. */
  tool_risks: Record<string, Risk>;
  http_tools: Record<string, HttpToolSpec>;
  /** Names of tools in the deployment's code. */
  code_tools: string[];
  /** The agent's own, and then the plugins'. */
  hooks: HookSpec[];
  delegates: string[];
  subagents: Record<string, SubagentSpec>;
  /** Prefixes inside the folder, such as `workspace/`; the empty one is all of it. Ask `mayWrite`. */
  write_paths: string[];
  read_only_paths: string[];
  /** The part of the system prompt that changes only with the configuration: instructions, persona, goal, tools.md. */
  persona: string;
  /** goal.md, if a schedule advances it. */
  standing_goal?: StandingGoal;
  skills: Skill[];
  /** The text of each rubric file, by its path in lower case. */
  rubrics: Record<string, string>;
  /** `scripted/NAME.yaml`, by NAME. */
  scripts: Record<string, Script>;
  /** One string for each entry that names a secret, a runner or a tool in code, which changes whenever that entry does. */
  secret_entries: string[];
}
