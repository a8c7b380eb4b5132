import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { mayBeRemote } from "../../config/check-rules.ts";
import type { CompileContext } from "../../config/format.ts";
import { matchesGlob } from "../../config/glob.ts";
import { defineKey, PLAIN_SETTING, type ValuesOf } from "../../config/key.ts";
import { MAX_TOOLS, Model, ToolName } from "../../config/keys/fields.ts";
import { quote, suggest } from "../../config/report.ts";
import { ReviewOptions } from "../../contract/review.ts";
import { compileRubrics } from "./rubrics.ts";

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
    report.error(
      file.at("review", "required_tools", index),
      `The agent has no tool ${quote(name)}; ${suggest(name, tools)}`,
    );
  }
  return { rubrics: compileRubrics(context) };
}
