import type { CompileContext } from "../../config/format.ts";
import { isRubric, sourceName } from "../../config/paths.ts";
import { quote, suggest } from "../../config/report.ts";

/** Rubric files are compiled with the configuration, so a wrong name is caught at the commit and no agent writes one. */
export function compileRubrics({ keys, file, sources, report }: CompileContext): Record<string, string> {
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
