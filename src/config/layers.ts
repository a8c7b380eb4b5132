import { isDeepStrictEqual } from "node:util";
import { isJsonObject } from "../contract/json.ts";
import type { AgentFormat } from "./format.ts";
import type { Layer } from "./inherit.ts";
import { type ModelFile, readModelFile } from "./markdown/model.ts";
import { readToolsFile, type ToolsFile } from "./markdown/tools.ts";
import { type Placed, quote, type Report } from "./report.ts";

/**
 * Reads `model.md` and `tools.md` of each layer; the agent's own is last. The nearest file replaces the inherited ones,
 * except for their caps and restrictions: a file that does not mention one must not lift it.
 */
export function readLayers(
  format: AgentFormat,
  layers: Layer[],
  agent: string,
  report: Report,
): { model: ModelFile; tools: ToolsFile } {
  const read = layers.map((layer) => ({
    ...layer,
    model: readModelFile(layer.sources.get("model.md"), report),
    tools: readToolsFile(layer.sources.get("tools.md"), agent, report),
  }));
  checkInheritedLimits(format, read, report);

  const models = read.filter(({ sources }) => sources.has("model.md")).map(({ model }) => model);
  const tools = read.map(({ tools }) => tools);
  return {
    model: {
      ...models.at(-1),
      maxOutputTokens: models.findLast(({ maxOutputTokens }) => maxOutputTokens)?.maxOutputTokens,
      guardrails: Object.fromEntries(models.flatMap(capsOf)),
    },
    tools: {
      writePaths: tools.findLast(({ writePaths }) => writePaths)?.writePaths,
      readOnlyPaths: tools.at(-1)?.readOnlyPaths,
      inheritedReadOnlyPaths: tools.slice(0, -1).flatMap(({ readOnlyPaths }) => readOnlyPaths?.value ?? []),
      risks: new Map(tools.flatMap(({ risks }) => [...risks])),
    },
  };
}

const capsOf = ({ guardrails }: ModelFile) => Object.entries(guardrails).filter(([, cap]) => cap !== undefined);

/** Each scale runs from the strictest value to the loosest. */
const STRICTNESS_SCALES: unknown[][] = [
  ["safe", "edit", "yolo"],
  ["high_risk", "external_side_effect", "reversible_write", "read_only"],
  ["skip", "wait", "fallback", "alert"],
  ["read_only", "shared"],
  ["per_session", "shared"],
  ["own", "all"],
];

type ParsedLayer = Layer & { model: ModelFile; tools: ToolsFile };
type Limit = Placed<unknown> & { key: string; layer: Layer; isInYaml: boolean };

/**
 * A folder may override its own parent. Any other limit that would lose to a looser one is an error: two parents are
 * unaware of each other, and a parent's agent.yaml would override its child's model.md.
 */
function checkInheritedLimits(format: AgentFormat, layers: ParsedLayer[], report: Report): void {
  if (layers.length < 2) return;
  const all = layers.flatMap((layer) => limitsOf(format, layer));
  for (const [key, limits] of Map.groupBy(all, ({ key }) => key)) {
    const winner = limits.findLast(({ isInYaml }) => isInYaml) ?? limits.at(-1);
    const [section = "", setting = ""] = key.split(".");
    const declared = format.keys.get(section)?.limit;
    const { except = [], listsAreRequirements = false } = typeof declared === "object" ? declared : {};
    if (!winner || except.includes(setting)) continue;
    const isOverridden = ({ layer }: Limit) =>
      layer === winner.layer || limits.some((other) => other.layer.ancestors.has(layer.prefix));
    const lifted = limits.find(
      (limit) => !isOverridden(limit) && !isAsStrict(winner.value, limit.value, listsAreRequirements),
    );
    if (!lifted) continue;
    const message = `This would lift \`${key}\` in ${quote(lifted.at.path)}; set the one that you want in the agent's own ${winner.isInYaml ? "agent.yaml" : "folder"}`;
    report.error(winner.at, message);
  }
}

function isAsStrict(value: unknown, other: unknown, listsAreRequirements: boolean): boolean {
  if (other === null || isDeepStrictEqual(value, other)) return true;
  if (typeof value === "number" && typeof other === "number") return value < other;
  if (Array.isArray(value) && Array.isArray(other)) {
    const [subset, superset] = listsAreRequirements ? [other, value] : [value, other];
    return subset.every((item) => superset.includes(item));
  }
  return STRICTNESS_SCALES.some((scale) => scale.includes(value) && scale.indexOf(value) < scale.indexOf(other));
}

function limitsOf(format: AgentFormat, layer: ParsedLayer): Limit[] {
  const { yaml, model, tools } = layer;
  const written = yaml && isJsonObject(yaml.value) ? yaml.value : {};
  const inYaml = [...format.keys].flatMap(([key, { limit }]) => {
    const value = written[key];
    if (!yaml || !limit || value === undefined) return [];
    if (!isJsonObject(value)) return [{ key, value, at: yaml.at(key) }];
    return Object.entries(value).map(([inner, value]) => ({ key: `${key}.${inner}`, value, at: yaml.at(key, inner) }));
  });
  const inMarkdown = [
    ...Object.entries(model.guardrails).flatMap(([key, cap]) => (cap ? { key: `budget.${key}`, ...cap } : [])),
    ...Array.from(tools.risks, ([key, risk]) => ({ key, ...risk })),
  ];
  return [
    ...inMarkdown.map((limit) => ({ ...limit, layer, isInYaml: false })),
    ...inYaml.map((limit) => ({ ...limit, layer, isInYaml: true })),
  ];
}
