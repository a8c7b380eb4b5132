import * as z from "zod";
import { AlertDestinations } from "../../contract/destinations.ts";
import { AgentName, OutputTokens } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Rules, ToolGlob } from "../../contract/rules.ts";
import { Email } from "../../features/email/config.ts";
import { McpServers, withoutStdioServers } from "../../features/mcp/config.ts";
import { Review } from "../../features/review/config.ts";
import { Runners } from "../../features/runners/config.ts";
import { Schedules, Timers } from "../../features/schedules/config.ts";
import { WebHosts } from "../../features/web/config.ts";
import { Webhooks } from "../../features/webhooks/config.ts";
import { checkYaml, type YamlFile } from "../checked-yaml.ts";
import type { Report } from "../report.ts";
import { Budget } from "./budget.ts";
import { Description, MAX_TOOLS, Model, Steps, ToolName } from "./fields.ts";
import { Hooks } from "./hooks.ts";
import { HttpTools } from "./http-tools.ts";
import { OutputSchema } from "./input-schema.ts";
import { Subagents } from "./subagents.ts";

const PermissionMode = z.enum(["safe", "edit", "yolo"]);
export type PermissionMode = z.infer<typeof PermissionMode>;

const Paths = z.array(z.string().trim().min(1).max(LIMITS.pathBytes)).max(100);

/** A key that a vault can set too has no default here, so that we can tell whether it was written. */
export const AgentYaml = z.strictObject({
  /** `inherit` has read it and taken it out. It stands here so that a slip for it is recognised. */
  extends: z.never().optional(),
  description: Description,
  /** A goal that has one of these as a whole word goes to this agent. */
  keywords: z.array(z.string().trim().min(1).max(100)).max(50).default([]),
  instructions: z.string().trim().default(""),
  model: Model.optional(),
  fallback_model: Model.optional(),
  helper_model: Model.optional(),
  max_output_tokens: OutputTokens.optional(),
  max_output_tokens_ceiling: OutputTokens.optional(),
  context_window: z.int().min(1).max(100_000_000).optional(),
  max_steps: Steps.default(25),
  max_concurrent_runs: z.int().min(1).max(256).default(1),
  memory: z.enum(["shared", "read_only", "per_session"]).default("shared"),
  memory_tokens: z.int().min(1000).max(200_000).default(16_000),
  search_sessions: z.enum(["own", "all"]).default("own"),
  journal: z.boolean().default(false),
  output_schema: OutputSchema.optional(),
  budget: Budget.default({}),
  permission_mode: PermissionMode.default("edit"),
  allow: Rules,
  ask: Rules,
  deny: Rules,
  tools: z.array(ToolName).max(MAX_TOOLS).optional(),
  disabled_tools: z.array(ToolGlob).max(MAX_TOOLS).default([]),
  write_paths: Paths.optional(),
  read_only_paths: Paths.optional(),
  http_tools: HttpTools,
  code_tools: z.array(ToolName).max(MAX_TOOLS).default([]),
  delegates: z.array(AgentName).max(200).optional(),
  max_delegation_depth: z.int().min(1).max(LIMITS.delegationDepth).default(1),
  subagents: Subagents,
  approval_timeout_s: z.number().positive().max(LIMITS.approvalTimeoutS).default(86_400),
  hooks: Hooks,
  web_hosts: WebHosts,
  mcp_servers: McpServers,
  runners: Runners,
  review: Review,
  schedules: Schedules,
  timers: Timers,
  webhooks: Webhooks,
  email: Email,
  alerts: AlertDestinations,
});
export type AgentYaml = z.infer<typeof AgentYaml>;

export interface Config {
  keys: AgentYaml;
  /** As written, with no defaults. */
  file: YamlFile;
}

/** Undefined if the file has errors. */
export function readAgentYaml(file: YamlFile, report: Report): Config | undefined {
  const keys = checkYaml(withoutStdioServers(file, report), AgentYaml, report);
  return keys && { keys, file };
}
