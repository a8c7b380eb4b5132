import type { AgentSpec } from "../../config/agent-spec.ts";
import { MAX_TOOLS } from "../../config/keys/fields.ts";
import type { SubagentSpec } from "../../config/keys/subagents.ts";
import { playbookSection, playbooksFor } from "../../config/playbooks.ts";
import { assemblePrompt } from "../../config/prompt.ts";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { requireProvider } from "../../models/names.ts";
import { answerChecksOf } from "../hooks.ts";
import { selectTools, type Toolbox, tierGuidance, toolsOf } from "../tools/toolbox.ts";
import { askForJson } from "./loop/structured.ts";
import { findWindow } from "./model-call/connection.ts";
import { THINKING_TOKENS } from "./model-call/output-limit.ts";
import { specOf, toolFilesOf } from "./pins.ts";
import { ownersOf } from "./privacy.ts";
import { type Conversation, isConsultation, isMainAgentRun, type RunRequest, type Task } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import type { Setup } from "./steps/steps.ts";
import { localTime, localWeekday } from "./today.ts";
import { withClientTools } from "./tool-calls/client-tools.ts";

/** Memory's largest share of the window. Without it, a small model would fail every run once the notes had grown. */
const MEMORY_SHARE = 0.25;

/** For code that works even if a later release finds errors in the folder: runs must start, fail, and say why. */
export function specIfValid({ files }: Pick<Runtime, "files">): AgentSpec | undefined {
  try {
    return files.spec;
  } catch (error) {
    if (isHoldfastError(error)) return undefined;
    throw error;
  }
}

export function modelOf(task: Task, spec: AgentSpec): string {
  if (task.kind === "delegations" || task.kind === "procedure") return spec.model;
  if (task.model === undefined)
    return (task.kind === "helpers" ? spec.helper_model : subagentOf(task, spec)?.model) ?? spec.model;
  return requireProvider(task.model);
}

export type ToolDeps = Pick<Runtime, "agent" | "builtinTools" | "files" | "featureHooks">;

export function allTools({ files, featureHooks, builtinTools }: ToolDeps, spec = files.spec): Toolbox {
  const provided = featureHooks.flatMap((hook) => hook.tools?.(spec) ?? []);
  return toolsOf(spec, builtinTools(spec), provided);
}

/** The tools that a conversation may use now. One that the owner has removed since it began is left out. */
export const toolsFor = (runtime: ToolDeps, task: Conversation, spec?: AgentSpec): Toolbox =>
  withClientTools(selectTools(allTools(runtime, spec), task.tools), task.clientTools);

/** Builds the prompt, the tool list and the limits that stay fixed throughout a conversation. */
export async function createSetup(
  runtime: Runtime,
  task: Conversation,
  request: RunRequest,
  added: (string | undefined)[] = [],
): Promise<{ setup: Setup; warnings: string[] }> {
  const { files, texts, fleet, featureHooks, now } = runtime;
  const { timezone } = (await fleet.current()).settings;
  const toolSources = isConsultation(task) ? [] : featureHooks;
  const warnings = await Promise.all(toolSources.map((hook) => hook.refreshTools?.(files.spec) ?? []));
  const window = (await findWindow(runtime, modelOf(task, specOf(runtime, request)))) ?? Infinity;
  const spec = specOf(runtime, request);
  const subagent = subagentOf(task, spec);
  const role = task.role ?? subagent?.instructions;
  const startedAt = now();
  const { day: today, time } = localTime(startedAt, timezone);
  const memory_tokens = Math.min(spec.memory_tokens, Math.floor(window * MEMORY_SHARE));
  const promptOf = (owners?: string[]) =>
    request.pin === undefined && memory_tokens === spec.memory_tokens
      ? files.prompt(today, owners)
      : assemblePrompt({ ...spec, memory_tokens }, files.memory(today, owners));
  const shared = role === undefined ? promptOf() : [role];
  const blocks = role === undefined ? promptOf(ownersOf(request)) : shared;
  const outputSchema = task.output_schema ?? (isMainAgentRun(task) ? spec.output_schema : undefined);
  const offered = [...toolsFor(runtime, task, spec).values()];
  // A commit counts the agent's own tools. Servers and runners can add more than a provider accepts.
  const excess = offered.splice(MAX_TOOLS);
  if (excess.length > 0) {
    const remedy = "choose among a server's with its `tools`, or use `disabled_tools`";
    warnings.push([
      `A run has at most ${MAX_TOOLS} tools, so ${excess.length} are left out, from ${excess[0]?.name} on; ${remedy}`,
    ]);
  }
  const tools = offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const playbooks = isMainAgentRun(task) ? playbooksFor(spec.skills, task.input) : [];
  const playbookTexts = await Promise.all(
    playbooks.map(async (skill) =>
      playbookSection(skill, (await toolFilesOf(runtime, request).readText(skill.path)) ?? ""),
    ),
  );
  const instructions = [
    tierGuidance(offered),
    ...added,
    ...playbookTexts,
    task.instructions,
    outputSchema && askForJson(outputSchema),
  ]
    .filter(Boolean)
    .join("\n\n");
  const addsThinking = task.max_output_tokens === undefined ? spec.has_default_output_limit : task.addsThinking;
  const setup = {
    model: modelOf(task, spec),
    maxOutputTokens: task.max_output_tokens ?? spec.max_output_tokens,
    outputCeiling: task.max_output_tokens === undefined ? spec.max_output_tokens_ceiling : undefined,
    thinkingTokens: addsThinking ? THINKING_TOKENS : undefined,
    maxSteps: subagent?.max_steps ?? spec.max_steps,
    prompt: withInstructions(blocks, instructions).map((block) =>
      texts.put(block, shared.includes(block) ? undefined : request.privateTo),
    ),
    tools: texts.put(JSON.stringify(tools)),
    // In the first message and not in the prompt, which must stay the same for the provider's cache.
    stamp: `[Now: ${localWeekday(startedAt, timezone)} ${today} ${time} ${timezone}]`,
    outputSchema,
    holdsNotes: answerChecksOf(runtime).some((check) => check.appliesTo(task, spec)) || undefined,
    screened: spec.hooks.some(({ at }) => at === "after_model" || at === "run_end") || undefined,
    ...(playbooks.length > 0 && { playbooks: playbooks.map(({ name }) => name) }),
  };
  return { setup, warnings: warnings.flat() };
}

/** One run's instructions come last, so that the blocks before them are still read from the cache. */
function withInstructions(blocks: string[], instructions: string): string[] {
  if (instructions === "") return blocks;
  return [...blocks.slice(0, 2), [...blocks.slice(2), instructions].join("\n\n")];
}

function subagentOf({ subagent: name }: Conversation, spec: AgentSpec): SubagentSpec | undefined {
  if (name === undefined) return undefined;
  const subagent = spec.subagents[name];
  if (subagent) return subagent;
  throw new HoldfastError("unknown_tool", `The sub-agent ${name} has been removed from agent.yaml.`);
}
