import type { Diagnostic } from "../contract/agents.ts";
import { jsonBytes } from "../contract/json.ts";
import { MIB } from "../contract/limits.ts";
import { readStandingGoal } from "../features/goals/standing-goal-file.ts";
import { compileRubrics } from "../features/review/rubrics.ts";
import type { AgentSpec, CodeOutline } from "./agent-spec.ts";
import { type Context, choose } from "./choose.ts";
import { compileBudget } from "./compile-budget.ts";
import { type CheckModel, compileModels } from "./compile-models.ts";
import { compilePaths } from "./compile-paths.ts";
import { compileTools } from "./compile-tools.ts";
import { inherit } from "./inherit.ts";
import { readAgentYaml } from "./keys/agent-yaml.ts";
import { readLayers } from "./layers.ts";
import { personaOf } from "./markdown/persona.ts";
import { readRoster } from "./markdown/roster.ts";
import { readSkills } from "./markdown/skills.ts";
import { reportUnenforced } from "./markdown/unenforced.ts";
import { createReport, type Placed } from "./report.ts";
import { secretEntries } from "./secret-entries.ts";

const DEFAULT_OUTPUT_TOKENS = 4000;
/** The persona is stored in one SQLite row, which holds 2 MB. */
const MAX_SPEC_BYTES = MIB;

export interface Compiled {
  /** Null exactly when there is an error among the diagnostics. */
  spec: AgentSpec | null;
  diagnostics: Diagnostic[];
}

export interface CompileOptions {
  checkModel?: CheckModel;
  /** Left out where no deployment is at hand, and then any name may be among `code_tools`. */
  code?: CodeOutline;
}

/** Turns an agent's folder into its spec. `files` holds the text of every path that `isSource`. */
export function compileAgent(
  { name, files }: { name: string; files: ReadonlyMap<string, string> },
  { checkModel, code }: CompileOptions = {},
): Compiled {
  const report = createReport();
  const { layers, sources, yaml } = inherit(files, report);
  const { model: modelFile, tools: toolsFile } = readLayers(layers, name, report);
  const roster = readRoster(sources.get("roster.md"), report);
  const skills = readSkills(sources, report);
  reportUnenforced(sources, report);
  const config = yaml && readAgentYaml(yaml, report);
  if (!config) return { spec: null, diagnostics: report.diagnostics() };

  const context = { config, report };
  const { keys } = config;
  const models = compileModels(context, { vault: modelFile, sources, checkModel });
  const delegates = delegatesOf(context, name, roster);
  const folder = { hasSkills: skills.length > 0, hasDelegates: delegates.length > 0, risks: toolsFile.risks };
  const tools = compileTools(context, folder, code);
  const outputTokens = choose(context, "max_output_tokens", keys.max_output_tokens, modelFile.maxOutputTokens);
  const { instructions, tools: _, ...plain } = keys;
  const spec: AgentSpec = {
    ...plain,
    ...models,
    max_output_tokens: outputTokens?.value ?? DEFAULT_OUTPUT_TOKENS,
    has_default_output_limit: outputTokens === undefined,
    budget: compileBudget(context, modelFile.guardrails, models.fallback_model !== undefined),
    ...tools,
    hooks: [...keys.hooks, ...(code?.hooks ?? [])],
    delegates,
    ...compilePaths(context, toolsFile, tools.builtin_tools.includes("atomic_capture")),
    persona: personaOf(instructions, sources),
    standing_goal: Object.values(keys.schedules).some(({ goal }) => goal)
      ? readStandingGoal(sources.get("goal.md"), { name, delegates }, report)
      : undefined,
    skills,
    rubrics: compileRubrics(context, sources),
    secret_entries: secretEntries(config.file.value),
  };
  if ((spec.max_output_tokens_ceiling ?? Infinity) <= spec.max_output_tokens) {
    const message = `The ceiling must be above \`max_output_tokens\`, which is ${spec.max_output_tokens}; raise it, or remove it`;
    report.error(config.file.at("max_output_tokens_ceiling"), message);
  }
  if (jsonBytes(spec) > MAX_SPEC_BYTES) {
    const [largest] = [...sources.values()].sort((a, b) => b.text.length - a.text.length);
    const message = "The persona, configuration and scripts come to more than 1 MiB; move text into skills or wiki/";
    report.error({ path: largest?.path ?? "agent.yaml" }, message);
  }
  return { spec: report.failed() ? null : spec, diagnostics: report.diagnostics() };
}

function delegatesOf(context: Context, agent: string, roster: Placed<string[]> | undefined): string[] {
  const found = choose(context, "delegates", context.config.keys.delegates, roster);
  if (found?.value.includes(agent)) {
    context.report.warn(found.at, `An agent cannot delegate to itself, so such calls will fail; remove \`${agent}\``);
  }
  return [...new Set(found?.value)];
}
