import type { Diagnostic } from "../contract/agents.ts";
import { jsonBytes } from "../contract/json.ts";
import { MIB } from "../contract/limits.ts";
import type { AgentSpec, CodeOutline } from "./agent-spec.ts";
import { compileBudget } from "./compile-budget.ts";
import { type CheckModel, compileModels, reportModel } from "./compile-models.ts";
import { compilePaths } from "./compile-paths.ts";
import { compileTools } from "./compile-tools.ts";
import { type AgentFormat, type CompileContext, choose, readAgentYaml } from "./format.ts";
import { inherit } from "./inherit.ts";
import { readLayers } from "./layers.ts";
import { readRoster } from "./markdown/roster.ts";
import { readSkills } from "./markdown/skills.ts";
import { reportUnenforced } from "./markdown/unenforced.ts";
import { secretUseOf } from "./permissions.ts";
import { personaOf } from "./prompt.ts";
import { createReport, type Placed } from "./report.ts";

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
  /** Omitted when compiling offline. `code_tools` may then list any name. */
  code?: CodeOutline;
  isCommitted?: boolean;
}

/** Compiles an agent's folder into its spec. `files` holds the text of every path for which `isSource` is true. */
export function compileAgent(
  format: AgentFormat,
  { name, files }: { name: string; files: ReadonlyMap<string, string> },
  { checkModel, code, isCommitted = false }: CompileOptions = {},
): Compiled {
  const report = createReport();
  const { layers, sources, yaml: file } = inherit(format, files, report);
  const { model: modelFile, tools: toolsFile } = readLayers(format, layers, name, report);
  const roster = readRoster(sources.get("roster.md"), report);
  const skills = readSkills(sources, report);
  reportUnenforced(sources, report);
  const keys = file && readAgentYaml(format, file, report);
  if (!keys) return { spec: null, diagnostics: report.diagnostics() };

  const check = (model: Placed<string>) => reportModel(model, sources, report, checkModel);
  const context = { format, name, keys, file, sources, report, checkModel: check, isCommitted };
  const models = compileModels(context, modelFile);
  const delegates = delegatesOf(context, name, roster);
  const folder = { hasSkills: skills.length > 0, hasDelegates: delegates.length > 0, risks: toolsFile.risks };
  const tools = compileTools(context, folder, code);
  const outputTokens = choose(context, "max_output_tokens", keys.max_output_tokens, modelFile.maxOutputTokens);
  const { instructions, tools: _, ...settings } = keys;
  const spec: AgentSpec = {
    ...settings,
    ...models,
    max_output_tokens: outputTokens?.value ?? DEFAULT_OUTPUT_TOKENS,
    has_default_output_limit: outputTokens === undefined,
    budget: compileBudget(context, modelFile.guardrails, models.fallback_model !== undefined),
    ...tools,
    hooks: [...keys.hooks, ...(code?.hooks ?? [])],
    delegates,
    ...compilePaths(context, toolsFile, tools.builtin_tools.includes("atomic_capture")),
    persona: personaOf(instructions, sources),
    skills,
    ...secretUseOf(format, keys),
  };
  for (const extension of format.extensions) Object.assign(spec, extension.compile?.(spec, context));
  if ((spec.max_output_tokens_ceiling ?? Infinity) <= spec.max_output_tokens) {
    const message = `The ceiling must be above \`max_output_tokens\`, which is ${spec.max_output_tokens}; raise it, or remove it`;
    report.error(file.at("max_output_tokens_ceiling"), message);
  }
  if (jsonBytes(spec) > MAX_SPEC_BYTES) {
    const [largest] = [...sources.values()].sort((a, b) => b.text.length - a.text.length);
    const message = "The persona, configuration and scripts come to more than 1 MiB; move text into skills or wiki/";
    report.error({ path: largest?.path ?? "agent.yaml" }, message);
  }
  return { spec: report.failed() ? null : spec, diagnostics: report.diagnostics() };
}

function delegatesOf(context: CompileContext, agent: string, roster: Placed<string[]> | undefined): string[] {
  const choice = choose(context, "delegates", context.keys.delegates, roster);
  if (choice?.value.includes(agent)) {
    context.report.warn(choice.at, `An agent cannot delegate to itself, so such calls will fail; remove \`${agent}\``);
  }
  return [...new Set(choice?.value)];
}
