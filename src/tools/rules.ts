import { isDeepStrictEqual } from "node:util";
import type { Condition, Rule } from "../contract/rules.ts";
import type { JsonObject } from "../models/types.ts";
import { matchesGlob } from "../spec/glob.ts";
import { valueAt } from "../spec/templates.ts";

export function describeRule({ tool, when }: Rule): string {
  return Object.keys(when).length === 0 ? `\`${tool}\`` : `\`${tool}\` when ${JSON.stringify(when)}`;
}

/**
 * `inDoubt` is the answer where a condition cannot judge a value, as with "a lot" for an amount. It is true for rules
 * that restrict and false for those that allow, so doubt never lets a call through.
 */
export function ruleMatches(
  { tool, when }: Rule,
  name: string,
  input: JsonObject,
  { inDoubt }: { inDoubt: boolean },
): boolean {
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
  const fits = (glob: string) => {
    if (typeof value !== "string") return inDoubt && value !== undefined;
    return inDoubt ? matchesGlob(loosely(glob), loosely(value)) || matchesGlob(glob, value) : matchesGlob(glob, value);
  };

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
