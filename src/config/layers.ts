import type { AgentFormat } from "./format.ts";
import type { Layer } from "./inherit.ts";
import { checkInheritedLimits } from "./inherited-limits.ts";
import { type ModelFile, readModelFile } from "./markdown/model.ts";
import { readToolsFile, type ToolsFile } from "./markdown/tools.ts";
import type { Report } from "./report.ts";

// The nearest `model.md` or `tools.md` replaces those that it inherits, but not their caps and gates: a file that does
// not mention one must not lift it.

/** `layers` has the agent's own folder last. */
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
