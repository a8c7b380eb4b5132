import { quote, suggest } from "../../config/report.ts";
import { renderTemplate, templatePaths } from "../../config/templates.ts";
import { TEAM_LIMITS } from "../../contract/limits.ts";
import type { Wire } from "../../contract/teams.ts";
import { ruleMatches } from "../../core/index.ts";

/** What a wire's template and condition see. */
export type Answer = { output: string; json?: unknown; member: string };

const ROOTS = ["output", "json", "member"];

export function wireProblems({ template = "", when = {} }: Wire): string[] {
  const paths = [...templatePaths(template), ...Object.keys(when)];
  const unseen = paths.filter((path) => !ROOTS.includes(path) && !path.startsWith("json."));
  const isUnpaired = renderTemplate(template, {}, { required: false }).includes("{{");
  return [
    ...unseen.map((path) => `a wire cannot see ${quote(path)}; ${suggest(path, ROOTS)}`),
    ...(isUnpaired ? ["the template's braces do not pair up; write `{{output}}`"] : []),
  ];
}

/** Renders an answer as a wire's message. Undefined if the wire's condition is not met, or the result is blank. */
export function renderWire({ template = "{{output}}", when = {} }: Wire, answer: Answer): string | undefined {
  if (!ruleMatches({ tool: "*", when }, "", { ...answer, output: answer.output.trim() }, { inDoubt: false }))
    return undefined;
  const content = renderTemplate(template, answer, { required: false });
  return content.trim() === "" ? undefined : truncateMessage(content);
}

export function truncateMessage(text: string): string {
  const notice = "\n[Cut short here. The sender's run has the whole answer.]";
  const { messageChars } = TEAM_LIMITS;
  return text.length <= messageChars ? text : text.slice(0, messageChars - notice.length).toWellFormed() + notice;
}
