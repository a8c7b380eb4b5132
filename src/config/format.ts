import * as z from "zod";
import type { Diagnostic } from "../contract/agents.ts";
import type { JsonObject } from "../models/types.ts";
import type { AgentSpec, AgentYaml } from "./agent-spec.ts";
import { checkYaml, type YamlFile } from "./checked-yaml.ts";
import type { ConfigKey } from "./key.ts";
import { CORE_KEYS } from "./keys/core-keys.ts";
import type { Placed, Report } from "./report.ts";
import type { Sources } from "./sources.ts";

/** What decides whether an agent is offered a built-in tool. */
export interface FolderFacts {
  keys: AgentYaml;
  hasSkills: boolean;
  hasDelegates: boolean;
}

/** What the compiler knows of a built-in tool. */
export interface ToolDeclaration {
  name: string;
  inputSchema(): JsonObject;
  /** `byDefault` is part of the set that `tools` replaces. For `atRunTime` its feature decides, whatever `tools` says. */
  offered: "byDefault" | "ifListed" | "atRunTime";
  /** Offers it even if `tools` does not list it. */
  isImplied?(folder: FolderFacts): boolean;
  requires?: { description: string; isMet(folder: FolderFacts): boolean };
  /** Why the tool is always `high_risk`, whatever the agent's owner sets. */
  alwaysHighRisk?: string;
}

/** Shared by the stages of the compiler. */
export interface CompileContext {
  format: AgentFormat;
  name: string;
  keys: AgentYaml;
  /** As written, with no defaults. */
  file: YamlFile;
  sources: Sources;
  report: Report;
  /** Reports a model that cannot be called. */
  checkModel(model: Placed<string>): void;
  /** The folder is already committed, so checks that an earlier release did not make only warn. */
  isCommitted: boolean;
}

/** What a feature adds to an agent's folder. */
export interface FormatExtension {
  keys?: Record<string, ConfigKey>;
  tools?: ToolDeclaration[];
  /** Checks its keys against the rest of the folder, and returns what it adds to the spec. */
  compile?(spec: AgentSpec, context: CompileContext): Partial<AgentSpec> | undefined;
  /** Checks the feature's files that are not part of the spec, for `holdfast validate`. */
  validateFiles?(files: ReadonlyMap<string, Buffer>): Diagnostic[];
}

/** All the keys and built-in tools that a deployment knows. */
export interface AgentFormat {
  keys: ReadonlyMap<string, ConfigKey>;
  schema: z.ZodObject;
  tools: ToolDeclaration[];
  extensions: FormatExtension[];
}

export function createFormat(extensions: FormatExtension[]): AgentFormat {
  const tables: Record<string, ConfigKey>[] = [CORE_KEYS, ...extensions.map(({ keys = {} }) => keys)];
  const keys = new Map(tables.flatMap((table) => Object.entries(table)));
  const shape = Object.fromEntries(Array.from(keys, ([name, { schema }]) => [name, schema]));
  // `inherit` removes `extends`. It is listed so that a misspelling of it is recognised.
  const schema = z.strictObject({ extends: z.never().optional(), ...shape });
  return { keys, schema, tools: extensions.flatMap(({ tools = [] }) => tools), extensions };
}

/** Undefined if the file has errors. */
export function readAgentYaml({ keys, schema }: AgentFormat, file: YamlFile, report: Report): AgentYaml | undefined {
  const prepared = [...keys.values()].reduce((yaml, key) => key.prepare?.(yaml, report) ?? yaml, file);
  // The schema is made of the same declarations as the type, which the compiler cannot follow through the table.
  return checkYaml(prepared, schema, report) as AgentYaml | undefined;
}

/** Each key's name and declaration, with its value in a spec or in agent.yaml. */
export function keysWithValues({ keys }: AgentFormat, values: AgentSpec | AgentYaml) {
  return Array.from(keys, ([name, key]): { name: string; key: ConfigKey; value: unknown } => ({
    name,
    key,
    value: Reflect.get(values, name),
  }));
}

/** Picks a setting that both `agent.yaml` and a Markdown file can set. `agent.yaml` wins, with a warning. */
export function choose<Value>(
  { file, report }: CompileContext,
  key: string,
  fromYaml: Value | undefined,
  fromMarkdown?: Placed<Value>,
): Placed<Value> | undefined {
  if (fromYaml === undefined) return fromMarkdown;
  if (fromMarkdown) report.warn(fromMarkdown.at, `agent.yaml sets \`${key}\` too, and wins; remove one of the two`);
  return { value: fromYaml, at: file.at(...key.split(".")) };
}
