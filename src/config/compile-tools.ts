import * as z from "zod";
import type { Risk } from "../contract/agents.ts";
import { propertiesOf } from "../models/schema-refs.ts";
import type { JsonObject } from "../models/types.ts";
import type { AgentSpec, CodeOutline } from "./agent-spec.ts";
import { checkRules, type Inputs, inputsOf, mayBeRemote } from "./check-rules.ts";
import { type AgentFormat, type CompileContext, choose, type FolderFacts, type ToolDeclaration } from "./format.ts";
import { matchesGlob } from "./glob.ts";
import { MAX_TOOLS } from "./keys/fields.ts";
import type { HttpToolSpec } from "./keys/http-tools.ts";
import { SubagentInput } from "./keys/subagents.ts";
import { toolSourcesOf } from "./permissions.ts";
import { closest, type Placed, quote, suggest } from "./report.ts";
import { valueAt } from "./templates.ts";

type Tools = Pick<
  AgentSpec,
  "builtin_tools" | "http_tools" | "code_tools" | "subagents" | "tool_risks" | "tool_sources"
>;

interface Folder extends Omit<FolderFacts, "keys"> {
  risks: ReadonlyMap<string, Placed<Risk>>;
}

export function compileTools(context: CompileContext, folder: Folder, code: CodeOutline | undefined): Tools {
  const { format, keys, file } = context;
  checkNames(context);
  const sources = { tool_sources: toolSourcesOf(format, keys).map(({ source }) => source) };
  const isRemote = (name: string) => mayBeRemote(name, sources);
  const builtins = builtinsOf(context, { ...folder, keys }, code);
  const inputs: Inputs = new Map([
    ...inputsOf(builtins),
    ...Object.entries(keys.http_tools).map(([name, tool]) => [name, () => withBoundInputs(tool)] as const),
    ...codeInputs(context, code),
    ...Object.keys(keys.subagents).map((name) => [name, () => z.toJSONSchema(SubagentInput)] as const),
  ]);
  const atRunTime = format.tools.filter(({ offered }) => offered === "atRunTime");
  const possible = new Map([...inputs, ...inputsOf(atRunTime)]);
  // Rules are checked before tools are disabled, so that turning a tool off never means rewriting its rules.
  checkRules(context, possible, sources);

  const disabled = [...keys.disabled_tools, ...(keys.memory === "read_only" ? ["atomic_capture"] : [])];
  const isEnabled = (name: string) => !disabled.some((glob) => matchesGlob(glob, name));
  const enabled = <Tool>(tools: Record<string, Tool>) =>
    Object.fromEntries(Object.entries(tools).filter(([name]) => isEnabled(name)));
  const offered = [...inputs.keys()].filter(isEnabled);
  if (offered.length > MAX_TOOLS) {
    context.report.error(file.at("http_tools"), `An agent has at most ${MAX_TOOLS} tools; remove some`);
  }
  checkSubagentTools(context, offered, isRemote, isEnabled);
  return {
    ...sources,
    builtin_tools: builtins.map(({ name }) => name).filter(isEnabled),
    http_tools: enabled(keys.http_tools),
    code_tools: keys.code_tools.filter(isEnabled),
    subagents: enabled(keys.subagents),
    tool_risks: risksOf(context, folder.risks, [...possible.keys()], isRemote),
  };
}

const builtinNamed = ({ tools }: AgentFormat, name: string) => tools.find((tool) => tool.name === name);

function checkNames({ format, keys, file, report }: CompileContext): void {
  for (const [source, [first, ...others]] of Map.groupBy(toolSourcesOf(format, keys), ({ source }) => source)) {
    for (const { key } of others)
      report.error(file.at(key, source), `${quote(source)} is in \`${first?.key}\` too; choose another name`);
  }
  for (const section of ["http_tools", "subagents"] as const) {
    for (const name of Object.keys(keys[section])) {
      const taken = (by: string) =>
        report.error(file.at(section, name), `${quote(name)} is ${by}; choose another name`);
      if (builtinNamed(format, name)) taken("a built-in tool");
      else if (section === "subagents" && Object.hasOwn(keys.http_tools, name)) taken("in `http_tools` too");
    }
  }
}

function builtinsOf(
  { format, keys, file, report }: CompileContext,
  folder: FolderFacts,
  code: CodeOutline | undefined,
): ToolDeclaration[] {
  const listable = format.tools.filter(({ offered }) => offered !== "atRunTime");
  const isOwnTool = (name: string) =>
    Object.hasOwn(keys.http_tools, name) || Object.hasOwn(keys.subagents, name) || keys.code_tools.includes(name);
  const isOffered = ({ name, offered, isImplied, requires }: ToolDeclaration) =>
    ((keys.tools?.includes(name) ?? offered === "byDefault") || isImplied?.(folder)) &&
    (requires?.isMet(folder) ?? true);

  for (const [index, name] of (keys.tools ?? []).entries()) {
    const at = file.at("tools", index);
    const builtin = builtinNamed(format, name);
    if (builtin?.offered === "atRunTime") continue;
    if (builtin) {
      if (!isOffered(builtin))
        report.warn(at, `${quote(name)} is not offered until the agent has ${builtin.requires?.description}`);
    } else if (isOwnTool(name)) {
      report.error(at, `\`tools\` lists built-in tools only, and ${quote(name)} is offered without it; remove it here`);
    } else if (code?.tools.some((tool) => tool.name === name)) {
      report.error(at, `\`tools\` lists built-in tools only; move ${quote(name)} to \`code_tools\``);
    } else {
      const names = listable.map((tool) => tool.name);
      report.error(at, `There is no built-in tool ${quote(name)}; ${suggest(name, names)}`);
    }
  }
  return listable.filter(isOffered);
}

function codeInputs({ format, keys, file, report }: CompileContext, code: CodeOutline | undefined) {
  const deployed = new Map(code?.tools.map(({ name, inputSchema }) => [name, inputSchema]));
  return keys.code_tools.map((name, index) => {
    const fail = (message: string) => report.error(file.at("code_tools", index), message);
    const clash = (["http_tools", "subagents"] as const).find((section) => Object.hasOwn(keys[section], name));
    if (builtinNamed(format, name)) fail(`${quote(name)} is a built-in tool; move it to \`tools\``);
    else if (clash) fail(`${quote(name)} is in \`${clash}\` too; choose another name there`);
    else if (code && !deployed.has(name)) {
      const remedy = deployed.size > 0 ? suggest(name, [...deployed.keys()]) : "give it to createHoldfast, and deploy";
      fail(`This deployment's code has no tool ${quote(name)}; ${remedy}`);
    }
    return [name, () => deployed.get(name) ?? {}] as const;
  });
}

function withBoundInputs({ input_schema, bind }: HttpToolSpec): JsonObject {
  const bound = Object.keys(bind).map((name) => [name, { type: "string" }] as const);
  if (bound.length === 0) return input_schema;
  return { ...input_schema, properties: { ...propertiesOf(input_schema), ...Object.fromEntries(bound) } };
}

function checkSubagentTools(
  { keys, file, report }: CompileContext,
  offered: string[],
  isRemote: (name: string) => boolean,
  isEnabled: (name: string) => boolean,
): void {
  const available = offered.filter((name) => !Object.hasOwn(keys.subagents, name));
  for (const [subagent, { tools = [] }] of Object.entries(keys.subagents)) {
    for (const [index, name] of tools.entries()) {
      if (available.includes(name) || isRemote(name) || !isEnabled(subagent)) continue;
      const message = `A sub-agent has only its agent's tools, and no sub-agents, so not ${quote(name)}`;
      report.error(file.at("subagents", subagent, "tools", index), `${message}; ${suggest(name, available)}`);
    }
  }
}

function risksOf(
  context: CompileContext,
  classified: Folder["risks"],
  tools: string[],
  isRemote: (name: string) => boolean,
): Record<string, Risk> {
  const { format, keys, file, report } = context;
  const risks = [...classified].flatMap(([name, risk]) => {
    const reason = builtinNamed(format, name)?.alwaysHighRisk;
    if (reason && risk.value !== "high_risk") {
      report.error(risk.at, `${quote(name)} is always high_risk, since ${reason}; remove this`);
      return [];
    }
    if (!tools.includes(name) && !isRemote(name)) {
      const suggestion = builtinNamed(format, name) ? undefined : closest(name, tools);
      if (suggestion) report.error(risk.at, `The agent has no tool ${quote(name)}; did you mean ${quote(suggestion)}?`);
      else report.warn(risk.at, `The agent has no tool ${quote(name)}, so this has no effect; remove it`);
      return [];
    }
    const key = `http_tools.${name}.risk`;
    const own = valueAt(file.value, key) === undefined ? undefined : keys.http_tools[name]?.risk;
    choose(context, key, own, risk);
    return own === undefined ? [[name, risk.value] as const] : [];
  });
  return Object.fromEntries(risks);
}
