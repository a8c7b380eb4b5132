import { isJsonObject } from "../contract/json.ts";
import type { Layer } from "./inherit.ts";
import { type ModelFile, readModelFile } from "./markdown/model.ts";
import { readToolsFile, type ToolsFile } from "./markdown/tools.ts";
import { type Placed, quote, type Report } from "./report.ts";

// The nearest `model.md` or `tools.md` replaces those that it inherits, but not their caps and gates: a file that does
// not mention one must not lift it.

/** The keys of agent.yaml that limit what an agent spends or does, and that a later folder replaces. */
const LIMITING_KEYS = [
  "budget",
  "max_output_tokens",
  "max_steps",
  "permission_mode",
  "memory",
  "search_sessions",
  "tools",
  "write_paths",
  "web_hosts",
  "delegates",
  "review",
];

/** `layers` has the agent's own folder last. */
export function readLayers(layers: Layer[], agent: string, report: Report): { model: ModelFile; tools: ToolsFile } {
  const read = layers.map((layer) => ({
    ...layer,
    model: readModelFile(layer.sources.get("model.md"), report),
    tools: readToolsFile(layer.sources.get("tools.md"), agent, report),
  }));
  warnOfRivalParents(read, report);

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

type ReadLayer = Layer & { model: ModelFile; tools: ToolsFile };

/** A folder that overrides its parent means to. Two parents know nothing of each other, so the agent has to choose. */
function warnOfRivalParents(layers: ReadLayer[], report: Report): void {
  if (layers.length < 3) return;
  const limits = layers.flatMap((layer) => limitsOf(layer).map(([key, limit]) => ({ layer, key, ...limit })));
  for (const [key, rivals] of Map.groupBy(limits, ({ key }) => key)) {
    const last = rivals.at(-1);
    const overridden = rivals.find(
      ({ layer, value }) =>
        layer !== last?.layer &&
        !last?.layer.ancestors.has(layer.prefix) &&
        JSON.stringify(value) !== JSON.stringify(last?.value),
    );
    if (!last || !overridden) continue;
    report.warn(last.at, `This differs from \`${key}\` in ${quote(overridden.at.path)}; choose one in your agent.yaml`);
  }
}

function limitsOf({ yaml, model, tools }: ReadLayer): [key: string, limit: Placed<unknown>][] {
  const written = yaml && isJsonObject(yaml.value) ? yaml.value : {};
  const inYaml = LIMITING_KEYS.flatMap((key): [string, Placed<unknown>][] => {
    const value = written[key];
    if (!yaml || value === undefined) return [];
    if (!isJsonObject(value)) return [[key, { value, at: yaml.at(key) }]];
    return Object.entries(value).map(([inner, value]) => [`${key}.${inner}`, { value, at: yaml.at(key, inner) }]);
  });
  return [
    ...capsOf(model).map(([key, cap]): [string, Placed<unknown>] => [`budget.${key}`, cap]),
    ...[...tools.risks].map(([tool, risk]): [string, Placed<unknown>] => [tool, risk]),
    ...inYaml,
  ];
}
