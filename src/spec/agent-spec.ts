import type { Risk } from "../contract/agents.ts";
import type { Script } from "../models/script.ts";
import type { JsonObject } from "../models/types.ts";

export type CapAction = "skip" | "wait" | "fallback" | "alert";
export type PermissionMode = "safe" | "edit" | "yolo";

/** Caps in dollars. Null is no cap; zero stops paid calls. */
export interface BudgetSpec {
  per_run_usd: number | null;
  daily_usd: number | null;
  monthly_usd: number | null;
  per_session_daily_usd: number | null;
  daily_action: CapAction;
  monthly_action: CapAction;
  ceiling_multiple: number;
  warn_at: number[];
}

export interface HttpToolSpec {
  description: string;
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  url: string;
  headers: Record<string, string>;
  /** Inputs that the runtime fills from templates; the model neither sees nor overrides them. */
  bind: Record<string, string>;
  input_schema: JsonObject;
  risk: Risk;
  idempotent: boolean;
  expect?: JsonObject;
  max_calls?: number;
  timeout_s: number;
}

export interface SubagentSpec {
  description: string;
  instructions: string;
  /** A subset of the agent's tools. By default, all but `delegate` and the sub-agents. */
  tools?: string[];
  model?: string;
  max_steps: number;
}

/** Matches calls of the tools whose name fits the glob, and whose input meets every condition. */
export interface Rule {
  tool: string;
  /** By dotted path into the input. */
  when: Record<string, Condition>;
}

export interface Condition {
  equals?: unknown;
  one_of?: unknown[];
  above?: number;
  at_least?: number;
  below?: number;
  at_most?: number;
  /** A glob, in which `*` is any text. */
  matches?: string;
}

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
  /** Prefixes inside the folder, such as `workspace/`. Read-only beats write. */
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

export const BUILTIN_NAMES = ["read_file", "load_skill", "atomic_capture", "ask_helpers", "delegate"] as const;
export type BuiltinName = (typeof BUILTIN_NAMES)[number];
