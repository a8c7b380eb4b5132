import type { Risk } from "../contract/agents.ts";
import type { Script } from "../models/script.ts";
import type { ToolDefinition } from "../models/types.ts";
import type { ValuesOf } from "./key.ts";
import type { BudgetSpec } from "./keys/budget.ts";
import type { CORE_KEYS } from "./keys/core-keys.ts";
import type { HookSpec } from "./keys/hooks.ts";

export interface Skill {
  name: string;
  description: string;
  path: string;
  version: string | null;
  /** A skill with triggers is also a playbook: it is added to the prompt of a run whose input contains one. */
  triggers: string[];
}

/** The parts of the code given to `createHoldfast` that the compiler needs. */
export interface CodeOutline {
  tools: ToolDefinition[];
  hooks: HookSpec[];
}

/** agent.yaml, validated. A feature adds its keys to this interface with `declare module`. */
export interface AgentYaml extends ValuesOf<typeof CORE_KEYS> {}

/** An agent's folder, compiled. Keys are those of `agent.yaml`, with defaults filled in and models as PROVIDER/NAME. */
export interface AgentSpec extends Omit<AgentYaml, "instructions" | "tools"> {
  model: string;

  max_output_tokens: number;
  /** The folder sets no limit, so a reasoning model gets extra tokens on top of the default. */
  has_default_output_limit: boolean;
  budget: BudgetSpec;
  /** The default set or `tools`, plus the built-in tools that other keys imply, minus `disabled_tools`. */
  builtin_tools: string[];
  /** Risk classes that the owner has given to tools by name, in place of their own. */
  tool_risks: Record<string, Risk>;
  /** The names of MCP servers, runners and the like, whose tools are known only at run time. */
  tool_sources: string[];
  delegates: string[];

  /** Path prefixes such as `workspace/`; the empty one is the whole folder. Check a path with `mayWrite`. */
  write_paths: string[];
  read_only_paths: string[];
  /** The part of the system prompt that changes only with the configuration: instructions, persona, goal, tools.md. */
  persona: string;

  skills: Skill[];

  /** `scripted/NAME.yaml`, by NAME. */
  scripts: Record<string, Script>;
  /** Canonical JSON of each entry that only an admin may add or change. */
  secret_entries: string[];
  /** The secrets that those entries name. */
  secret_names: string[];
}
