import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { mayBeRemote } from "../../config/check-rules.ts";
import type { CompileContext } from "../../config/format.ts";
import { matchesGlob } from "../../config/glob.ts";
import { defineKey, PLAIN_SETTING, type ValuesOf } from "../../config/key.ts";
import { MAX_TOOLS, Model, ToolName } from "../../config/keys/fields.ts";
import { isRubric, sourceName } from "../../config/paths.ts";
import { quote, suggest } from "../../config/report.ts";
import { ReviewOptions } from "../../contract/review.ts";

const Review = ReviewOptions.extend({
  model: Model.optional(),
  required_tools: z.array(ToolName).max(MAX_TOOLS).default([]),
}).optional();

export const keys = {
  review: defineKey({
    ...PLAIN_SETTING,
    schema: Review,
    inherit: "merge",
    limit: { except: ["model", "max_revisions"], listsAreRequirements: true },
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
  interface AgentSpec {
    /** The text of each rubric file, by its path in lower case. */
    rubrics?: Record<string, string>;
  }
}

export function compileReview(spec: AgentSpec, context: CompileContext): Partial<AgentSpec> {
  const { format, file, report } = context;
  const { model, required_tools = [] } = spec.review ?? {};
  if (model) context.checkModel({ value: model, at: file.at("review", "model") });

  const isEnabled = (name: string) => !spec.disabled_tools.some((glob) => matchesGlob(glob, name));
  const atRunTime = format.tools.flatMap(({ name, offered }) =>
    offered === "atRunTime" && isEnabled(name) ? name : [],
  );
  const tools = [
    spec.builtin_tools,
    Object.keys(spec.http_tools),
    spec.code_tools,
    Object.keys(spec.subagents),
    atRunTime,
  ].flat();
  for (const [index, name] of required_tools.entries()) {
    if (tools.includes(name) || mayBeRemote(name, spec)) continue;
    const message = `The agent has no tool ${quote(name)}; ${suggest(name, tools)}`;
    report.error(file.at("review", "required_tools", index), message);
  }
  return { rubrics: compileRubrics(context) };
}

/** Rubric files are compiled with the configuration, so a wrong name is caught at the commit and no agent writes one. */
function compileRubrics({ keys, file, sources, report }: CompileContext): Record<string, string> {
  const found = [...sources].filter(([name]) => isRubric(name));
  const rubrics = Object.fromEntries(found.map(([name, { text }]) => [name, text.trim()]));
  const named = keys.review?.rubric_file;
  const problem = named === undefined ? undefined : rubricProblem(named, rubrics);
  if (problem) report.error(file.at("review", "rubric_file"), problem);
  return rubrics;
}

export const rubricAt = (path: string, rubrics: Record<string, string>): string | undefined =>
  rubrics[sourceName(path) ?? ""];

export function rubricProblem(path: string, rubrics: Record<string, string>): string | undefined {
  const paths = Object.keys(rubrics);
  const text = rubricAt(path, rubrics);
  if (text !== undefined) return text ? undefined : `${quote(path)} is empty; write the criteria in it`;
  const remedy = paths.length > 0 ? suggest(path, paths) : "commit it as rubrics/NAME.md or evals/rubric.md";
  return `There is no rubric ${quote(path)}; ${remedy}`;
}
