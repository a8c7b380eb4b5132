import type { Condition, Rule } from "../contract/rules.ts";
import type { JsonObject } from "../models/types.ts";
import type { AgentSpec } from "./agent-spec.ts";
import type { CompileContext, ToolDeclaration } from "./format.ts";
import { matchesGlob } from "./glob.ts";
import { quote, suggest } from "./report.ts";
import { keysAt, schemasAt, typesOf } from "./schema-walk.ts";

/** Each tool's input schema, by the tool's name. A schema is built only if a rule needs it. */
export type Inputs = ReadonlyMap<string, () => JsonObject>;

export const inputsOf = (tools: ToolDeclaration[]): Inputs =>
  new Map(tools.map(({ name, inputSchema }) => [name, inputSchema]));

/** Reports rules that can never match. For `ask` and `deny` that is an error, since the call would go through. */
export function checkRules(
  { format, keys, file, report, isCommitted }: CompileContext,
  inputs: Inputs,
  sources: ToolSources,
): void {
  // Denying a built-in tool that the agent does not have yet is a reasonable precaution.
  const deniable = new Map([...inputsOf(format.tools), ...inputs]);
  const unmatched = (glob: string, tools: Inputs) =>
    `${quote(glob)} matches no tool of this agent; ${suggest(glob, [...tools.keys()])}`;

  for (const [index, glob] of keys.disabled_tools.entries()) {
    if (matching(glob, deniable).length === 0 && !mayBeRemote(glob, sources))
      report.error(file.at("disabled_tools", index), unmatched(glob, inputs));
  }
  for (const [index, { tools = [] }] of keys.hooks.entries()) {
    const unknown = tools.find((glob) => matching(glob, inputs).length === 0 && !mayBeRemote(glob, sources));
    if (unknown !== undefined) report.error(file.at("hooks", index, "tools"), unmatched(unknown, inputs));
  }
  for (const list of ["allow", "ask", "deny"] as const) {
    const flag = list === "allow" ? report.warn : report.error;
    for (const [index, rule] of keys[list].entries()) {
      if (mayBeRemote(rule.tool, sources)) continue;
      const matched = matching(rule.tool, inputs);
      const schemas = matched.length === 0 && list === "deny" ? matching(rule.tool, deniable) : matched;
      const problems = schemas.map((schema) => ruleProblem(rule, schema()));
      const [problem] = problems;
      if (schemas.length === 0) flag(file.at(list, index), unmatched(rule.tool, inputs));
      else if (problem && problems.every(Boolean)) {
        const reportRule = isCommitted ? report.warn : report.error;
        reportRule(file.at(list, index, "when", problem.path), `This rule can never match: ${problem.message}`);
      }
    }
  }
}

type ToolSources = Pick<AgentSpec, "tool_sources">;

/** Whether a name or glob could fit a tool of an MCP server or a runner. Those are known only once a run lists them. */
export function mayBeRemote(glob: string, { tool_sources }: ToolSources): boolean {
  const [head = ""] = glob.split("*");
  const prefixes = tool_sources.map((source) => `${source}__`);
  return prefixes.some((prefix) => head.startsWith(prefix) || (head !== glob && prefix.startsWith(head)));
}

function matching(glob: string, tools: Inputs): (() => JsonObject)[] {
  return [...tools].filter(([name]) => matchesGlob(glob, name)).map(([, schema]) => schema);
}

export function ruleProblem({ when }: Rule, schema: JsonObject): { path: string; message: string } | undefined {
  for (const [path, condition] of Object.entries(when)) {
    const steps = path.split(".");
    const schemas = schemasAt(schema, steps);
    const problem = schemas.length === 0 ? missingInput(schema, steps) : conditionProblem(condition, schemas);
    if (problem !== undefined) return { path, message: `${quote(path)} ${problem}` };
  }
  return undefined;
}

function missingInput(schema: JsonObject, steps: string[]): string {
  const wrong = steps.findIndex((_, index) => schemasAt(schema, steps.slice(0, index + 1)).length === 0);
  return `is not among the tool's inputs; ${suggest(steps[wrong] ?? "", keysAt(schema, steps.slice(0, wrong)))}`;
}

function conditionProblem(condition: Condition, schemas: JsonObject[]): string | undefined {
  const { equals, one_of = [], matches, ...bounds } = condition;
  const types = typesOf(schemas).map((type) => (type === "integer" ? "number" : type));
  const admits = (type: string) => types.length === 0 || types.includes(type);
  const declared = `is declared as ${types.join(" or ")}`;
  const isClosed = schemas.every((schema) => Array.isArray(schema.enum));
  // The gate also compares strings that contain a number, since many APIs take amounts that way.
  const isComparable = admits("number") || (admits("string") && !isClosed);
  if (Object.keys(bounds).length > 0 && !isComparable) return `${declared}; only a number can be compared`;
  if (matches !== undefined && !admits("string")) return `${declared}; \`matches\` is for text`;

  const { above = -Infinity, at_least = -Infinity, below = Infinity, at_most = Infinity } = bounds;
  if (above >= Math.min(below, at_most) || at_least >= below || at_least > at_most) {
    return "cannot be within both bounds; for either one, write two rules";
  }
  const options = schemas.flatMap((schema) => schema.enum ?? []);
  for (const value of [equals, ...one_of].filter((value) => value !== undefined && value !== null)) {
    const written = quote(JSON.stringify(value));
    if (!admits(Array.isArray(value) ? "array" : typeof value)) {
      return `${declared}, so it is never ${written}; text needs quotes, and a test is written like {above: 50}`;
    }
    if (isClosed && typeof value !== "object" && !options.includes(value)) {
      return `is never ${written}; ${suggest(String(value), options.map(String))}`;
    }
  }
  return undefined;
}
