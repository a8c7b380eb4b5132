import { isDeepStrictEqual } from "node:util";
import { isJsonObject } from "../contract/json.ts";
import type { AgentFormat } from "./format.ts";
import type { Layer } from "./inherit.ts";
import type { ModelFile } from "./markdown/model.ts";
import type { ToolsFile } from "./markdown/tools.ts";
import { type Placed, quote, type Report } from "./report.ts";

/** Each from the strictest value to the loosest. */
const SCALES: unknown[][] = [
  ["safe", "edit", "yolo"],
  ["high_risk", "external_side_effect", "reversible_write", "read_only"],
  ["skip", "wait", "fallback", "alert"],
  ["read_only", "shared"],
  ["per_session", "shared"],
  ["own", "all"],
];

type ReadLayer = Layer & { model: ModelFile; tools: ToolsFile };
type Limit = Placed<unknown> & { key: string; layer: Layer; isInYaml: boolean };

/**
 * A folder that overrides its parent means to. Any other limit that would lose to a looser one is an error: two parents
 * know nothing of each other, and a parent's agent.yaml would win over its child's model.md.
 */
export function checkInheritedLimits(format: AgentFormat, layers: ReadLayer[], report: Report): void {
  if (layers.length < 2) return;
  for (const [key, limits] of Map.groupBy(
    layers.flatMap((layer) => limitsOf(format, layer)),
    ({ key }) => key,
  )) {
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
    const [part, whole] = listsAreRequirements ? [other, value] : [value, other];
    return part.every((item) => whole.includes(item));
  }
  return SCALES.some((scale) => scale.includes(value) && scale.indexOf(value) < scale.indexOf(other));
}

function limitsOf(format: AgentFormat, layer: ReadLayer): Limit[] {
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
