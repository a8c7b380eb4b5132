import { splitModel } from "../models/names.ts";
import { Script } from "../models/script.ts";
import type { AgentSpec } from "./agent-spec.ts";
import { checkYaml, readYaml } from "./checked-yaml.ts";
import { type CompileContext, choose } from "./format.ts";
import type { ModelFile } from "./markdown/model.ts";
import { fileNameOf } from "./note.ts";
import { closest, type Placed, quote, type Report } from "./report.ts";
import { type Sources, sourcesUnder } from "./sources.ts";

/** Returns a warning if the model cannot be called with the current settings. */
export type CheckModel = (qualified: string) => string | undefined;

type Models = Pick<AgentSpec, "model" | "fallback_model" | "helper_model" | "scripts">;

const scriptFilesOf = (sources: Sources) =>
  new Map(sourcesUnder(sources, "scripted/").map((source) => [fileNameOf(source.path).replace(/\.\w+$/, ""), source]));

export function reportModel(model: Placed<string>, sources: Sources, report: Report, checkModel?: CheckModel): void {
  const { provider, name } = splitModel(model.value);
  const scripts = scriptFilesOf(sources);
  if (provider !== "scripted") {
    const warning = checkModel?.(model.value);
    if (warning !== undefined) report.warn(model.at, warning);
  } else if (!scripts.has(name)) {
    const suggestion = closest(name, scripts.keys());
    const remedy = suggestion ? `did you mean ${quote(`scripted/${suggestion}`)}?` : "add it, or name a real model";
    report.error(model.at, `There is no file ${quote(`scripted/${name}.yaml`)}; ${remedy}`);
  }
}

export function compileModels(context: CompileContext, modelFile: ModelFile): Models {
  const { keys, file, sources, report } = context;
  function checked(model: Placed<string> | undefined): string | undefined {
    if (model) context.checkModel(model);
    return model?.value;
  }

  const written = modelFile.model?.value ? { value: modelFile.model.value, at: modelFile.model.at } : undefined;
  const model = checked(choose(context, "model", keys.model, written));
  if (model === undefined) {
    const path = (sources.get("agent.yaml") ?? sources.get("model.md"))?.path ?? "agent.yaml";
    const remedy = "write `model: PROVIDER/NAME` in agent.yaml, or PROVIDER/NAME under `## Default model` in model.md";
    report.error(modelFile.model?.at ?? { path }, `The agent has no model; ${remedy}`);
  }
  for (const [name, { model }] of Object.entries(keys.subagents)) {
    if (model) context.checkModel({ value: model, at: file.at("subagents", name, "model") });
  }

  const scripts = [...scriptFilesOf(sources)].flatMap(([name, source]) => {
    const yaml = readYaml(source, report);
    const script = yaml && checkYaml(yaml, Script, report);
    return script ? [[name, script] as const] : [];
  });
  return {
    model: model ?? "",
    fallback_model: checked(choose(context, "fallback_model", keys.fallback_model, modelFile.fallback)),
    helper_model: checked(choose(context, "helper_model", keys.helper_model)),
    scripts: Object.fromEntries(scripts),
  };
}
