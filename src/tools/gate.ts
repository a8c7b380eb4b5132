import { isDeepStrictEqual } from "node:util";
import type { Risk } from "../contract/agents.ts";
import type { JsonObject } from "../models/types.ts";
import type { AgentSpec, Condition, PermissionMode, Rule } from "../spec/agent-spec.ts";
import { matchesGlob } from "../spec/glob.ts";
import { valueAt } from "../spec/templates.ts";
import type { PriorCall, Tool } from "./tool.ts";

export type Policy = Pick<AgentSpec, "permission_mode" | "allow" | "ask" | "deny">;

export type Verdict = { kind: "run" } | { kind: "ask" | "deny"; reason: string };

export interface GatedCall {
  tool: Pick<Tool, "name" | "risk" | "idempotent" | "maxCalls">;
  input: JsonObject;
  priorCalls: PriorCall[];
}

const UNASKED: Record<PermissionMode, Risk[]> = {
  safe: ["read_only"],
  edit: ["read_only", "reversible_write"],
  yolo: ["read_only", "reversible_write", "external_side_effect"],
};

/** Whether a call may run. Deny beats ask beats allow beats the mode. */
export function judge({ tool, input, priorCalls }: GatedCall, policy: Policy): Verdict {
  const earlier = priorCalls.filter(({ name }) => name === tool.name).map(({ status }) => status);
  const matching = (rules: Rule[], inDoubt: boolean) =>
    rules.find((rule) => ruleMatches(rule, tool.name, input, inDoubt));

  const denial = matching(policy.deny, true);
  if (denial) return { kind: "deny", reason: `the rule ${describe(denial)} denies it` };
  if (earlier.filter((status) => status === "ok" || status === "unknown").length >= (tool.maxCalls ?? Infinity)) {
    return { kind: "deny", reason: `it has had the ${tool.maxCalls} calls that max_calls allows a run` };
  }

  if (tool.risk === "high_risk") return { kind: "ask", reason: "it is high_risk, which asks every time" };
  if (earlier.includes("unknown"))
    return { kind: "ask", reason: "an earlier call of it in this run has an unknown outcome" };
  const question = matching(policy.ask, true);
  if (question) return { kind: "ask", reason: `the rule ${describe(question)} asks about it` };

  if (matching(policy.allow, false) || UNASKED[policy.permission_mode].includes(tool.risk)) return { kind: "run" };
  return { kind: "ask", reason: `it is ${tool.risk}, which ${policy.permission_mode} mode asks about` };
}

function describe({ tool, when }: Rule): string {
  return Object.keys(when).length === 0 ? `\`${tool}\`` : `\`${tool}\` when ${JSON.stringify(when)}`;
}

/** `inDoubt` is the answer for a value of a kind that a condition cannot judge: it never lets a call through. */
function ruleMatches({ tool, when }: Rule, name: string, input: JsonObject, inDoubt: boolean): boolean {
  return (
    matchesGlob(tool, name) &&
    Object.entries(when).every(([path, condition]) => meets(valueAt(input, path), condition, inDoubt))
  );
}

function meets(value: unknown, condition: Condition, inDoubt: boolean): boolean {
  const { equals, one_of, above, at_least, below, at_most, matches } = condition;
  const number = toNumber(value);
  const compare = (bound: number | undefined, test: (seen: number, bound: number) => boolean) =>
    bound === undefined || (number === undefined ? inDoubt : test(number, bound));
  // A server may well read "5" as 5, or "Prod" as "prod", so a rule that restricts takes them for the same.
  const is = (expected: unknown) =>
    isDeepStrictEqual(value ?? null, expected) ||
    (inDoubt && value !== undefined && loosely(value) === loosely(expected));
  const fits = (glob: string) =>
    typeof value === "string"
      ? matchesGlob(glob, value) || (inDoubt && matchesGlob(loosely(glob), loosely(value)))
      : inDoubt && value !== undefined;

  return (
    (!("equals" in condition) || is(equals)) &&
    (one_of === undefined || one_of.some(is)) &&
    (matches === undefined || fits(matches)) &&
    compare(above, (seen, bound) => seen > bound) &&
    compare(at_least, (seen, bound) => seen >= bound) &&
    compare(below, (seen, bound) => seen < bound) &&
    compare(at_most, (seen, bound) => seen <= bound)
  );
}

function toNumber(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : undefined;
}

const loosely = (value: unknown): string =>
  (typeof value === "string" ? value : JSON.stringify(value)).trim().toLowerCase();
