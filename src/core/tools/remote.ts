import type { AgentSpec } from "../../config/agent-spec.ts";
import { ruleProblem } from "../../config/check-rules.ts";
import { matchesGlob } from "../../config/glob.ts";
import { quote, suggest } from "../../config/report.ts";
import type { Rule } from "../../contract/rules.ts";
import { derivedId } from "../../storage/ids.ts";
import type { Tool } from "./tool.ts";

const MAX_NAME_CHARS = 64;
const HASH_CHARS = 6;

/** SOURCE__TOOL, valid for every provider. A name that had to change ends in a hash, to avoid collisions. */
export function remoteToolName(source: string, tool: string): string {
  const name = `${source}__${tool}`;
  const legal = name.replace(/[^\w-]/g, "_");
  if (legal === name && name.length <= MAX_NAME_CHARS) return name;
  return `${legal.slice(0, MAX_NAME_CHARS - HASH_CHARS - 1)}_${derivedId(name).slice(0, HASH_CHARS)}`;
}

type Listed = Pick<Tool, "name" | "inputSchema">;

/**
 * Why none of a source's tools may be offered, if so. A commit cannot validate rules about these tools, and a
 * restriction that matches none of them, as after a typo or a renamed tool, would silently restrict nothing.
 */
export function reasonToWithhold(source: string, tools: Listed[], spec: AgentSpec): string | undefined {
  const globs = [...spec.disabled_tools, ...spec.hooks.flatMap((hook) => hook.tools ?? [])];
  const restrictions = [...spec.deny, ...spec.ask, ...globs.map((tool) => ({ tool, when: {} }))];
  const problem = restrictions
    .filter(({ tool }) => tool.startsWith(`${source}__`))
    .map((rule) => whyUnmatched(rule, tools))
    .find(Boolean);
  return problem && `The tools of ${source} are withheld until agent.yaml is fixed: ${problem}`;
}

function whyUnmatched(rule: Rule, tools: Listed[]): string | undefined {
  const matching = tools.filter(({ name }) => matchesGlob(rule.tool, name));
  if (matching.length === 0) {
    const names = tools.map(({ name }) => name);
    return `${quote(rule.tool)} matches none of them; ${suggest(rule.tool, names)}`;
  }
  const problems = matching.map(({ inputSchema }) => ruleProblem(rule, inputSchema));
  return problems.every(Boolean)
    ? `a rule for ${quote(rule.tool)} can never match: ${problems[0]?.message}`
    : undefined;
}
