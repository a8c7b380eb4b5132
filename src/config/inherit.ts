import * as z from "zod";
import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "../models/types.ts";
import { readYaml, type YamlFile } from "./checked-yaml.ts";
import type { AgentFormat } from "./format.ts";
import { inheritedPrefix, MAX_PARENTS } from "./inherited-paths.ts";
import type { Inheritance } from "./key.ts";
import { quote, type Report } from "./report.ts";
import { collectSources, type Sources } from "./sources.ts";
import type { KeyPath } from "./text/yaml.ts";

const Reference = z.string().trim().min(1).max(200);
export const Extends = z.union([Reference.transform((reference) => [reference]), z.array(Reference)]).default([]);

/** The entries of `extends` in a parsed agent.yaml, or undefined if they are invalid. */
export const parentsOf = (written: unknown): string[] | undefined =>
  Extends.safeParse(isJsonObject(written) ? written.extends : undefined).data;

/** One folder: the agent's own, or one that it extends. */
export interface Layer {
  prefix: string;
  /** The prefixes of the folders that it extends, directly or through others. */
  ancestors: Set<string>;
  sources: Sources;
  yaml: YamlFile | undefined;
}

export interface Inherited {
  /** Each parent before its children, so the agent's own folder is last. */
  layers: Layer[];
  /** For each source name, the file from the nearest folder that has one. */
  sources: Sources;
  /** Every agent.yaml, merged. Undefined if one cannot be read. */
  yaml: YamlFile | undefined;
}

/** Merges a folder with those that it extends. A later entry overrides an earlier one, and a child its parents. */
export function inherit(format: AgentFormat, files: ReadonlyMap<string, string>, report: Report): Inherited {
  const layers = new Map<string, Layer>();
  let parentCount = 0;

  function add(prefix: string, children: string[]): void {
    const sources = collectSources(files, report, prefix);
    const yaml = readYaml(sources.get("agent.yaml") ?? { path: `${prefix}agent.yaml`, text: "" }, report);
    const refuse = (message: string) => yaml && report.error(yaml.at("extends"), message);
    const references = parentsOf(yaml?.value);
    if (!references) refuse('`extends` must be a folder, such as ../base or "@package/path", or a list of them');

    for (const reference of references ?? []) {
      const parent = inheritedPrefix(reference);
      if (layers.has(parent)) continue;
      if ([prefix, ...children].includes(parent)) refuse(`${quote(reference)} extends itself; remove the cycle`);
      else if (++parentCount > MAX_PARENTS) refuse(`An agent extends at most ${MAX_PARENTS} folders; remove some`);
      else if ([...files.keys()].some((path) => path.startsWith(parent))) add(parent, [prefix, ...children]);
      else refuse(`There is no copy of ${quote(reference)} in ${parent}; \`holdfast push\` sends one`);
    }
    const parents = (references ?? []).flatMap((reference) => layers.get(inheritedPrefix(reference)) ?? []);
    const ancestors = new Set(parents.flatMap((parent) => [parent.prefix, ...parent.ancestors]));
    layers.set(prefix, { prefix, ancestors, sources, yaml });
  }

  add("", []);
  const all = [...layers.values()];
  const yamls = all.flatMap(({ yaml }) => yaml ?? []);
  const sources = [...new Map(all.flatMap(({ sources }) => [...sources]))].sort(([a], [b]) => (a < b ? -1 : 1));
  const [first, ...rest] = yamls.map(withoutExtends);
  const isComplete = first && yamls.length === all.length;
  return {
    layers: all,
    sources: new Map(sources),
    yaml: isComplete ? rest.reduce((parent, child) => mergeYaml(format, parent, child), first) : undefined,
  };
}

function withoutExtends(file: YamlFile): YamlFile {
  if (!isJsonObject(file.value)) return file;
  const { extends: _, ...value } = file.value;
  return { ...file, value };
}

/** Merges a child's agent.yaml over its parent's. Each key keeps the file and line that it came from. */
function mergeYaml(format: AgentFormat, parent: YamlFile, child: YamlFile): YamlFile {
  const inheritanceOf = (key: string) => format.keys.get(key)?.inherit ?? "replace";
  const [parentKeys, childKeys] = [parent.value ?? {}, child.value ?? {}];
  if (!isJsonObject(parentKeys)) return parent;
  if (!isJsonObject(childKeys)) return child;

  const merged = { ...parentKeys };
  for (const [key, value] of Object.entries(childKeys)) merged[key] = mergeKey(inheritanceOf(key), merged[key], value);

  const at = (...path: KeyPath) => {
    const [key, inner, ...rest] = path;
    if (typeof key !== "string") return child.at(...path);
    const [inherited, override] = [parentKeys[key], childKeys[key]];
    if (override === undefined) return (inherited === undefined ? child : parent).at(...path);
    if (inheritanceOf(key) === "append" && Array.isArray(inherited) && typeof inner === "number")
      return inner < inherited.length ? parent.at(...path) : child.at(key, inner - inherited.length, ...rest);
    const lacks = (mapping: JsonObject) => typeof inner !== "string" || !(inner in mapping);
    const isInherited = isJsonObject(inherited) && isJsonObject(override) && !lacks(inherited) && lacks(override);
    return (isInherited && inheritanceOf(key) !== "replace" ? parent : child).at(...path);
  };

  const value = Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined));
  return { ...child, value, at, blanks: [...parent.blanks, ...child.blanks] };
}

function mergeKey(inherit: Inheritance, inherited: unknown, override: unknown): unknown {
  if (inherit === "append" && typeof inherited === "string" && typeof override === "string")
    return `${inherited.trim()}\n\n${override.trim()}`;
  if (inherit === "append" && Array.isArray(inherited) && Array.isArray(override)) return [...inherited, ...override];
  if (!isJsonObject(inherited) || !isJsonObject(override) || inherit === "replace" || inherit === "append")
    return override;
  // An entry is replaced entirely, so a parent's secret header never goes to a child's URL. Null removes an entry.
  const entries = Object.entries({ ...inherited, ...override })
    .filter(([name, entry]) => !(entry === null && isJsonObject(inherited[name])))
    .map(([name, entry]) => [
      name,
      name in override && inherit !== "merge" ? withRestrictions(inherit.byName.keep, inherited[name], entry) : entry,
    ]);
  return Object.fromEntries(entries);
}

/** Only `high_risk` is inherited: a lower risk class described the parent's URL. */
function withRestrictions(keys: string[], inherited: unknown, override: unknown): unknown {
  if (!isJsonObject(inherited) || !isJsonObject(override)) return override;
  const isHigh = ([, risk]: [string, unknown]) => risk === "high_risk";
  const isKept = (field: [string, unknown]) => keys.includes(field[0]) || (field[0] === "risk" && isHigh(field));
  const entry = { ...Object.fromEntries(Object.entries(inherited).filter(isKept)), ...override };

  const highRisks = isJsonObject(inherited.risks) ? Object.entries(inherited.risks).filter(isHigh) : [];
  const ownRisks = override.risks ?? {};
  if (highRisks.length > 0 && isJsonObject(ownRisks)) entry.risks = { ...Object.fromEntries(highRisks), ...ownRisks };
  return Object.fromEntries(Object.entries(entry).filter(([key, value]) => !(value === null && keys.includes(key))));
}
