import { isJsonObject } from "../../contract/json.ts";
import type { YamlFile } from "../checked-yaml.ts";
import type { AgentFormat } from "../format.ts";
import type { Inheritance } from "../key.ts";
import type { KeyPath } from "../text/yaml.ts";

/** A parent's agent.yaml with a child's laid over it. Each key still knows the file and line that it came from. */
export function mergeYaml(format: AgentFormat, parent: YamlFile, child: YamlFile): YamlFile {
  const inheritanceOf = (key: string) => format.keys.get(key)?.inherit ?? "replace";
  const [above, own] = [parent.value ?? {}, child.value ?? {}];
  if (!isJsonObject(above)) return parent;
  if (!isJsonObject(own)) return child;

  const merged = Object.entries(own).map(([key, value]) => [key, mergeKey(inheritanceOf(key), above[key], value)]);
  const entries = Object.entries({ ...above, ...Object.fromEntries(merged) });

  function at(...path: KeyPath) {
    const [key, inner, ...rest] = path;
    if (!isJsonObject(above) || !isJsonObject(own) || typeof key !== "string") return child.at(...path);
    const [theirs, ours] = [above[key], own[key]];
    if (ours === undefined) return (theirs === undefined ? child : parent).at(...path);
    if (inheritanceOf(key) === "append" && Array.isArray(theirs) && typeof inner === "number")
      return inner < theirs.length ? parent.at(...path) : child.at(key, inner - theirs.length, ...rest);
    const isTheirs =
      isJsonObject(theirs) && isJsonObject(ours) && typeof inner === "string" && inner in theirs && !(inner in ours);
    return (isTheirs && inheritanceOf(key) !== "replace" ? parent : child).at(...path);
  }

  const value = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  return { ...child, value, at, blanks: [...parent.blanks, ...child.blanks] };
}

function mergeKey(inherit: Inheritance, theirs: unknown, ours: unknown): unknown {
  if (inherit === "append" && typeof theirs === "string" && typeof ours === "string")
    return `${theirs.trim()}\n\n${ours.trim()}`;
  if (inherit === "append" && Array.isArray(theirs) && Array.isArray(ours)) return [...theirs, ...ours];
  if (!isJsonObject(theirs) || !isJsonObject(ours) || inherit === "replace" || inherit === "append") return ours;
  // An entry is replaced whole, so a parent's secret header never follows a child's URL. Null takes an entry away.
  const entries = Object.entries({ ...theirs, ...ours })
    .filter(([name, entry]) => !(entry === null && isJsonObject(theirs[name])))
    .map(([name, entry]) => [
      name,
      name in ours && inherit !== "merge" ? withRestrictions(inherit.byName.keep, theirs[name], entry) : entry,
    ]);
  return Object.fromEntries(entries);
}

/** A lower risk is not kept: it was said of the parent's URL. */
function withRestrictions(keys: string[], theirs: unknown, ours: unknown): unknown {
  if (!isJsonObject(theirs) || !isJsonObject(ours)) return ours;
  const isHigh = ([, risk]: [string, unknown]) => risk === "high_risk";
  const kept = Object.entries(theirs).filter(
    (field) => keys.includes(field[0]) || (field[0] === "risk" && isHigh(field)),
  );
  const entry = { ...Object.fromEntries(kept), ...ours };

  const highRisks = isJsonObject(theirs.risks) ? Object.entries(theirs.risks).filter(isHigh) : [];
  const ownRisks = ours.risks ?? {};
  if (highRisks.length > 0 && isJsonObject(ownRisks)) entry.risks = { ...Object.fromEntries(highRisks), ...ownRisks };
  return Object.fromEntries(Object.entries(entry).filter(([key, value]) => !(value === null && keys.includes(key))));
}
