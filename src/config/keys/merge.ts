import { isJsonObject } from "../../contract/json.ts";
import type { YamlFile } from "../checked-yaml.ts";
import type { AgentFormat } from "../format.ts";
import type { Inheritance } from "../key.ts";
import type { KeyPath } from "../text/yaml.ts";

/** Merges a child's agent.yaml over its parent's. Each key keeps the file and line that it came from. */
export function mergeYaml(format: AgentFormat, parent: YamlFile, child: YamlFile): YamlFile {
  const inheritanceOf = (key: string) => format.keys.get(key)?.inherit ?? "replace";
  const [parentKeys, childKeys] = [parent.value ?? {}, child.value ?? {}];
  if (!isJsonObject(parentKeys)) return parent;
  if (!isJsonObject(childKeys)) return child;

  const merged = Object.entries(childKeys).map(([key, value]) => [
    key,
    mergeKey(inheritanceOf(key), parentKeys[key], value),
  ]);
  const entries = Object.entries({ ...parentKeys, ...Object.fromEntries(merged) });

  function at(...path: KeyPath) {
    const [key, inner, ...rest] = path;
    if (!isJsonObject(parentKeys) || !isJsonObject(childKeys) || typeof key !== "string") return child.at(...path);
    const [inherited, override] = [parentKeys[key], childKeys[key]];
    if (override === undefined) return (inherited === undefined ? child : parent).at(...path);
    if (inheritanceOf(key) === "append" && Array.isArray(inherited) && typeof inner === "number")
      return inner < inherited.length ? parent.at(...path) : child.at(key, inner - inherited.length, ...rest);
    const isInherited =
      isJsonObject(inherited) &&
      isJsonObject(override) &&
      typeof inner === "string" &&
      inner in inherited &&
      !(inner in override);
    return (isInherited && inheritanceOf(key) !== "replace" ? parent : child).at(...path);
  }

  const value = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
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
  const kept = Object.entries(inherited).filter(
    (field) => keys.includes(field[0]) || (field[0] === "risk" && isHigh(field)),
  );
  const entry = { ...Object.fromEntries(kept), ...override };

  const highRisks = isJsonObject(inherited.risks) ? Object.entries(inherited.risks).filter(isHigh) : [];
  const ownRisks = override.risks ?? {};
  if (highRisks.length > 0 && isJsonObject(ownRisks)) entry.risks = { ...Object.fromEntries(highRisks), ...ownRisks };
  return Object.fromEntries(Object.entries(entry).filter(([key, value]) => !(value === null && keys.includes(key))));
}
