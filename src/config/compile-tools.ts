import type { Risk } from "../contract/agents.ts";
import { propertiesOf } from "../models/schema-refs.ts";
import type { JsonObject } from "../models/types.ts";
import type { AgentSpec, CodeOutline } from "./agent-spec.ts";
import {
  BUILTIN_INPUTS,
  BUILTIN_NAMES,
  type BuiltinName,
  DEFAULT_BUILTINS,
  SUBAGENT_INPUTS,
  TEAM_INPUTS,
} from "./builtins.ts";
import { checkRules, mayBeRemote, RESERVED_TOOLS } from "./check-rules.ts";
import { type Context, choose } from "./choose.ts";
import { matchesGlob } from "./glob.ts";
import { MAX_TOOLS } from "./keys/fields.ts";
import type { HttpToolSpec } from "./keys/http-tools.ts";
import { closest, type Placed, quote, suggest } from "./report.ts";
import { valueAt } from "./templates.ts";

type Tools = Pick<AgentSpec, "builtin_tools" | "http_tools" | "code_tools" | "subagents" | "tool_risks">;

interface Folder {
  hasSkills: boolean;
  hasDelegates: boolean;
  risks: ReadonlyMap<string, Placed<Risk>>;
}

const NEEDS: Partial<Record<BuiltinName, string>> = {
  load_skill: "a skill under skills/",
  load_skill_file: "a skill under skills/",
  web_fetch: "`web_hosts`",
  delegate: "`delegates`",
  send_email: "`email`",
};

export function compileTools(context: Context, folder: Folder, code: CodeOutline | undefined): Tools {
  const { keys, file } = context.config;
  checkNames(context);
  const builtins = builtinsOf(context, folder, code);
  const inputs = new Map([
    ...builtins.map((name) => [name, BUILTIN_INPUTS[name]] as const),
    ...Object.entries(keys.http_tools).map(([name, tool]) => [name, withBoundInputs(tool)] as const),
    ...codeInputs(context, code),
    ...Object.keys(keys.subagents).map((name) => [name, SUBAGENT_INPUTS] as const),
  ]);
  // Rules are checked before tools are disabled, so that turning a tool off never means rewriting its rules.
  checkRules(context, inputs);

  const disabled = [...keys.disabled_tools, ...(keys.memory === "read_only" ? ["atomic_capture"] : [])];
  const isEnabled = (name: string) => !disabled.some((glob) => matchesGlob(glob, name));
  const enabled = <Tool>(tools: Record<string, Tool>) =>
    Object.fromEntries(Object.entries(tools).filter(([name]) => isEnabled(name)));
  const offered = [...inputs.keys()].filter(isEnabled);
  if (offered.length > MAX_TOOLS) {
    context.report.error(file.at("http_tools"), `An agent has at most ${MAX_TOOLS} tools; remove some`);
  }
  checkSubagentTools(context, offered, isEnabled);
  checkRequiredTools(context, [...offered, ...Object.keys(TEAM_INPUTS).filter(isEnabled)]);
  return {
    builtin_tools: builtins.filter(isEnabled),
    http_tools: enabled(keys.http_tools),
    code_tools: keys.code_tools.filter(isEnabled),
    subagents: enabled(keys.subagents),
    tool_risks: risksOf(context, folder.risks, [...inputs.keys(), ...Object.keys(TEAM_INPUTS)]),
  };
}

function checkNames({ config: { keys, file }, report }: Context): void {
  for (const name of Object.keys(keys.runners).filter((name) => Object.hasOwn(keys.mcp_servers, name))) {
    report.error(file.at("runners", name), `${quote(name)} is in \`mcp_servers\` too; choose another name`);
  }
  for (const section of ["http_tools", "subagents"] as const) {
    for (const name of Object.keys(keys[section])) {
      const taken = (by: string) =>
        report.error(file.at(section, name), `${quote(name)} is ${by}; choose another name`);
      if (RESERVED_TOOLS.includes(name)) taken("a built-in tool");
      else if (section === "subagents" && Object.hasOwn(keys.http_tools, name)) taken("in `http_tools` too");
    }
  }
}

function builtinsOf(
  { config: { keys, file }, report }: Context,
  { hasSkills, hasDelegates }: Folder,
  code: CodeOutline | undefined,
): BuiltinName[] {
  const named: readonly string[] = keys.tools ?? DEFAULT_BUILTINS;
  const configured: Partial<Record<BuiltinName, boolean>> = {
    load_skill: named.includes("load_skill") && hasSkills,
    load_skill_file: named.includes("load_skill_file") && hasSkills,
    web_fetch: keys.web_hosts.length > 0,
    ask_helpers: named.includes("ask_helpers") || keys.helper_model !== undefined,
    delegate: hasDelegates,
    send_email: named.includes("send_email") && keys.email !== undefined,
  };
  const isOffered = (name: BuiltinName) => configured[name] ?? named.includes(name);
  for (const [index, name] of (keys.tools ?? []).entries()) {
    const at = file.at("tools", index);
    const builtin = BUILTIN_NAMES.find((known) => known === name);
    if (Object.hasOwn(TEAM_INPUTS, name)) continue;
    if (builtin) {
      if (!isOffered(builtin)) report.warn(at, `${quote(name)} is not offered until the agent has ${NEEDS[builtin]}`);
    } else if (
      Object.hasOwn(keys.http_tools, name) ||
      Object.hasOwn(keys.subagents, name) ||
      keys.code_tools.includes(name)
    ) {
      report.error(at, `\`tools\` lists built-in tools only, and ${quote(name)} is offered without it; remove it here`);
    } else if (code?.tools.some((tool) => tool.name === name)) {
      report.error(at, `\`tools\` lists built-in tools only; move ${quote(name)} to \`code_tools\``);
    } else report.error(at, `There is no built-in tool ${quote(name)}; ${suggest(name, BUILTIN_NAMES)}`);
  }
  return BUILTIN_NAMES.filter(isOffered);
}

function codeInputs({ config: { keys, file }, report }: Context, code: CodeOutline | undefined) {
  const deployed = new Map(code?.tools.map(({ name, inputSchema }) => [name, inputSchema]));
  return keys.code_tools.map((name, index) => {
    const say = (message: string) => report.error(file.at("code_tools", index), message);
    const rival = (["http_tools", "subagents"] as const).find((section) => Object.hasOwn(keys[section], name));
    if (RESERVED_TOOLS.includes(name)) say(`${quote(name)} is a built-in tool; move it to \`tools\``);
    else if (rival) say(`${quote(name)} is in \`${rival}\` too; choose another name there`);
    else if (code && !deployed.has(name)) {
      const remedy = deployed.size > 0 ? suggest(name, [...deployed.keys()]) : "give it to createHoldfast, and deploy";
      say(`This deployment's code has no tool ${quote(name)}; ${remedy}`);
    }
    return [name, deployed.get(name) ?? {}] as const;
  });
}

function withBoundInputs({ input_schema, bind }: HttpToolSpec): JsonObject {
  const bound = Object.keys(bind).map((name) => [name, { type: "string" }] as const);
  if (bound.length === 0) return input_schema;
  return { ...input_schema, properties: { ...propertiesOf(input_schema), ...Object.fromEntries(bound) } };
}

function checkSubagentTools(context: Context, offered: string[], isEnabled: (name: string) => boolean): void {
  const { keys, file } = context.config;
  const lendable = offered.filter((name) => !Object.hasOwn(keys.subagents, name));
  for (const [subagent, { tools = [] }] of Object.entries(keys.subagents)) {
    for (const [index, name] of tools.entries()) {
      if (lendable.includes(name) || mayBeRemote(name, keys) || !isEnabled(subagent)) continue;
      const message = `A sub-agent has only its agent's tools, and no sub-agents, so not ${quote(name)}`;
      context.report.error(file.at("subagents", subagent, "tools", index), `${message}; ${suggest(name, lendable)}`);
    }
  }
}

function checkRequiredTools({ config: { keys, file }, report }: Context, offered: string[]): void {
  for (const [index, name] of (keys.review?.required_tools ?? []).entries()) {
    if (offered.includes(name) || mayBeRemote(name, keys)) continue;
    report.error(
      file.at("review", "required_tools", index),
      `The agent has no tool ${quote(name)}; ${suggest(name, offered)}`,
    );
  }
}

function risksOf(context: Context, classified: Folder["risks"], tools: string[]): Record<string, Risk> {
  const { config, report } = context;
  const risks = [...classified].flatMap(([name, risk]) => {
    if (name === "send_email" && risk.value !== "high_risk") {
      report.error(risk.at, "`send_email` is always high_risk, since a mail cannot be called back; remove this");
      return [];
    }
    if (!tools.includes(name) && !mayBeRemote(name, config.keys)) {
      const meant = RESERVED_TOOLS.includes(name) ? undefined : closest(name, tools);
      if (meant) report.error(risk.at, `The agent has no tool ${quote(name)}; did you mean ${quote(meant)}?`);
      else report.warn(risk.at, `The agent has no tool ${quote(name)}, so this has no effect; remove it`);
      return [];
    }
    const key = `http_tools.${name}.risk`;
    const own = valueAt(config.file.value, key) === undefined ? undefined : config.keys.http_tools[name]?.risk;
    choose(context, key, own, risk);
    return own === undefined ? [[name, risk.value] as const] : [];
  });
  return Object.fromEntries(risks);
}
