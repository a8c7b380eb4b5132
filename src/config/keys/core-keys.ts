import * as z from "zod";
import { AgentName, OutputTokens } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Rules, ToolGlob } from "../../contract/rules.ts";
import { describeRule } from "../describe-rule.ts";
import {
  type ConfigKey,
  defineKey,
  difference,
  extraEntries,
  hostsOf,
  interpolatedSecrets,
  PLAIN_SETTING,
} from "../key.ts";
import { Budget } from "./budget.ts";
import { Description, MAX_TOOLS, Model, Steps, ToolName } from "./fields.ts";
import { type HookSpec, Hooks } from "./hooks.ts";
import { HttpTools } from "./http-tools.ts";
import { OutputSchema } from "./input-schema.ts";
import { Subagents } from "./subagents.ts";

const PermissionMode = z.enum(["safe", "edit", "yolo"]);
export type PermissionMode = z.infer<typeof PermissionMode>;

export const stricterMode = (own: PermissionMode, other = own): PermissionMode =>
  PermissionMode.options.indexOf(other) < PermissionMode.options.indexOf(own) ? other : own;

const Paths = z.array(z.string().trim().min(1).max(LIMITS.pathBytes)).max(100);

const setting = <Schema>(schema: Schema) => ({ ...PLAIN_SETTING, schema });
const limit = <Schema>(schema: Schema) => ({ ...PLAIN_SETTING, schema, limit: true });

const isUnder = (prefixes: string[], path: string) => prefixes.some((prefix) => path.startsWith(prefix));

const restrictingRules = (list: "ask" | "deny") =>
  defineKey({
    ...PLAIN_SETTING,
    schema: Rules,
    inherit: "append",
    whenPinned: "both",
    exceeds: (rules, others, agent) =>
      difference(others, [...rules, ...agent.deny])
        .filter(({ tool }) => agent.mayHaveTool(tool))
        .map((rule) => `it lacks the ${list} rule ${describeRule(rule)}`),
  });

/** A key that a Markdown file can set too has no default here, so that the compiler can tell whether it was written. */
export const CORE_KEYS = {
  description: setting(Description),
  /** A goal that contains one of these as a whole word is assigned to this agent. */
  keywords: setting(z.array(z.string().trim().min(1).max(100)).max(50).default([])),
  instructions: defineKey({ ...PLAIN_SETTING, schema: z.string().trim().default(""), inherit: "append" }),

  model: setting(Model.optional()),
  fallback_model: setting(Model.optional()),
  helper_model: setting(Model.optional()),
  max_output_tokens: limit(OutputTokens.optional()),
  max_output_tokens_ceiling: setting(OutputTokens.optional()),
  context_window: setting(z.int().min(1).max(100_000_000).optional()),
  max_steps: limit(Steps.default(25)),
  max_concurrent_runs: setting(z.int().min(1).max(256).default(1)),
  memory: limit(z.enum(["shared", "read_only", "per_session"]).default("shared")),
  memory_tokens: setting(z.int().min(1000).max(200_000).default(16_000)),
  output_schema: setting(OutputSchema.optional()),
  // A pinned run is charged under the current caps, since it is `Fleet` that applies them.
  budget: defineKey({ ...PLAIN_SETTING, schema: Budget.default({}), inherit: "merge", limit: { except: ["warn_at"] } }),

  permission_mode: defineKey({
    ...limit(PermissionMode.default("edit")),
    whenPinned: stricterMode,
    grants: (mode) => ({ unasked: mode === "yolo" ? ["permission_mode: yolo"] : [] }),
    exceeds: (mode, other) => (stricterMode(mode, other) === mode ? [] : [`its mode is ${mode}`]),
  }),
  allow: defineKey({
    ...setting(Rules),
    grants: (rules) => ({ unasked: rules.map(({ tool }) => tool) }),
    exceeds: (rules, others) => difference(rules, others).map((rule) => `it allows ${describeRule(rule)}`),
  }),
  ask: restrictingRules("ask"),
  deny: restrictingRules("deny"),
  approval_timeout_s: setting(z.number().positive().max(LIMITS.approvalTimeoutS).default(86_400)),
  hooks: defineKey<HookSpec[]>({
    schema: Hooks,
    inherit: "append",
    limit: false,
    secrets: (hook) => [hook.secret, ...interpolatedSecrets(hook)],
    // Plugins stay last, so that no hook can change what they have approved.
    whenPinned: (current, pinned) =>
      [...current, ...difference(pinned, current)].sort((a, b) => Number("plugin" in a) - Number("plugin" in b)),
    grants: (hooks) => ({ hooks: hooks.map(({ at }) => at), hosts: hostsOf(...hooks.map(({ url }) => url)) }),
    exceeds: (hooks, others) => [
      ...difference(others, hooks).map(({ at }) => `it lacks a hook at ${at}`),
      ...difference(hooks, others).map(({ at }) => `it has a hook of its own at ${at}`),
    ],
  }),

  /** Compiled into `builtin_tools`, which permissions.ts lists and compares. */
  tools: limit(z.array(ToolName).max(MAX_TOOLS).optional()),
  disabled_tools: defineKey({
    ...setting(z.array(ToolGlob).max(MAX_TOOLS).default([])),
    inherit: "append",
    exceeds: (globs, others, { mayHaveTool }) =>
      difference(others, globs)
        .filter(mayHaveTool)
        .map((glob) => `it does not disable ${glob}`),
  }),
  write_paths: defineKey({
    ...limit(Paths.optional()),
    exceeds: (paths = [], others = []) =>
      paths.filter((path) => !isUnder(others, path)).map((path) => `it writes ${path || "/"}`),
  }),
  read_only_paths: defineKey({
    ...setting(Paths.optional()),
    inherit: "append",
    whenPinned: "both",
    exceeds: (paths = [], others = []) =>
      others.filter((path) => !isUnder(paths, path)).map((path) => `${path} is not read-only for it`),
  }),
  http_tools: defineKey({
    schema: HttpTools,
    inherit: { byName: { keep: ["max_calls", "bind"] } },
    limit: false,
    secrets: interpolatedSecrets,
    whenPinned: "pinned",
    grants: (tools) => ({
      tools: Object.entries(tools).map(([name, { risk }]) => `${name} (${risk})`),
      hosts: hostsOf(...Object.values(tools).map(({ url }) => url)),
    }),
    exceeds: extraEntries("http_tools"),
  }),
  code_tools: defineKey({
    ...setting(z.array(ToolName).max(MAX_TOOLS).default([])),
    // A tool in code has the Worker's bindings.
    adminOnly: true,
    grants: (names) => ({ tools: names.map((name) => `${name} (in code)`) }),
    exceeds: (names, others) => difference(names, others).map((name) => `it has ${name}`),
  }),

  delegates: defineKey({
    ...limit(z.array(AgentName).max(200).optional()),
    grants: (delegates) => ({ delegates }),
    exceeds: (agents = [], others = []) => difference(agents, others).map((agent) => `it delegates to ${agent}`),
  }),
  max_delegation_depth: defineKey({
    ...setting(z.int().min(1).max(LIMITS.delegationDepth).default(1)),
    exceeds: (depth, other, { mayHaveTool }) =>
      mayHaveTool("delegate") && depth > other ? ["it delegates deeper"] : [],
  }),
  subagents: defineKey({ ...setting(Subagents), inherit: { byName: { keep: ["tools"] } } }),
} satisfies Record<string, ConfigKey>;
