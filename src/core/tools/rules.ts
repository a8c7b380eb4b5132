import { isDeepStrictEqual } from "node:util";
import { matchesGlob } from "../../config/glob.ts";
import { schemasAt } from "../../config/schema-walk.ts";
import { valueAt } from "../../config/templates.ts";
import { isJsonObject } from "../../contract/json.ts";
import type { Condition, Rule } from "../../contract/rules.ts";
import type { JsonObject } from "../../models/types.ts";

/**
 * `inDoubt` is the answer where a condition cannot judge a value, as with "a lot" for an amount, or where a server could
 * read the input in several ways. It is true for rules that restrict and false for those that allow, so doubt never lets
 * a call through. `schema` gives the defaults of inputs that are left out.
 */
export function ruleMatches(
  { tool, when }: Rule,
  name: string,
  input: JsonObject,
  { inDoubt, schema = {} }: { inDoubt: boolean; schema?: JsonObject },
): boolean {
  function holds([path, condition]: [string, Condition]): boolean {
    const steps = path.split(".");
    const given = [valueAt(input, path), ...valuesAt(input, steps)];
    const readings = given.some(isBlank) ? [...given, ...defaultsAt(schema, steps)] : given;
    const passes = (value: unknown) => meets(value, condition, inDoubt);
    return inDoubt ? [...readings, ...readings.flat(Infinity)].some(passes) : readings.every(passes);
  }
  return matchesGlob(tool, name) && Object.entries(when).every(holds);
}

/** What a lenient server may find at a path: it may ignore how a key is spelt, and take one value for a list of it. */
function valuesAt(value: unknown, steps: string[]): unknown[] {
  const [step, ...rest] = steps;
  if (step === undefined) return [value];
  if (Array.isArray(value)) {
    const isOfList = /^(\d+|length)$/.test(step);
    return isOfList ? valuesAt(valueAt(value, step), rest) : value.flatMap((item) => valuesAt(item, steps));
  }
  const folded = foldKey(step);
  const found = isJsonObject(value) ? Object.entries(value).filter(([key]) => foldKey(key) === folded) : [];
  if (found.length > 0) return found.flatMap(([, inner]) => valuesAt(inner, rest));
  return step === "0" ? valuesAt(value, rest) : [undefined];
}

/** The default of the input at a path, and what the defaults of the objects around it have there. */
function defaultsAt(schema: JsonObject, steps: string[]): unknown[] {
  return steps
    .flatMap((_, index) =>
      schemasAt(schema, steps.slice(0, index + 1)).flatMap((inner) => valuesAt(inner.default, steps.slice(index + 1))),
    )
    .filter((value) => value !== undefined);
}

function meets(value: unknown, condition: Condition, inDoubt: boolean): boolean {
  const { equals, one_of, above, at_least, below, at_most, matches } = condition;
  const number = toNumber(value);
  const compare = (bound: number | undefined, test: (seen: number, bound: number) => boolean) =>
    bound === undefined || (number === undefined ? inDoubt : test(number, bound));
  const is = (expected: unknown) => isDeepStrictEqual(value ?? null, expected) || (inDoubt && mayBe(value, expected));
  const fits = (glob: string) => {
    if (typeof value !== "string") return inDoubt && value !== undefined;
    return matchesGlob(glob, value) || (inDoubt && matchesGlob(foldCase(glob), foldCase(value)));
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

/** Whether a server might take the value for the expected one, as "5" for 5, "Prod" for "prod" or 1 for true. */
function mayBe(value: unknown, expected: unknown): boolean {
  if (isBlank(value) || isBlank(expected)) return isBlank(value) && isBlank(expected);
  if (Array.isArray(expected)) {
    const items = [value].flat();
    const hasAll = expected.every((wanted) => items.some((item) => mayBe(item, wanted)));
    return hasAll && items.every((item) => expected.some((wanted) => mayBe(item, wanted)));
  }
  if (isJsonObject(expected))
    return Object.entries(expected).every(([key, wanted]) => valuesAt(value, [key]).some((at) => mayBe(at, wanted)));
  if (Array.isArray(value)) return value.some((item) => mayBe(item, expected));
  if (isJsonObject(value)) return true;
  if (typeof expected === "boolean") return value !== !expected;
  if (typeof expected === "number") return (toNumber(value) ?? expected) === expected;
  const number = toNumber(value);
  const isSameNumber =
    number !== undefined && Number.isSafeInteger(Math.trunc(number)) && number === toNumber(expected);
  return isSameNumber || foldCase(String(value)) === foldCase(String(expected));
}

function toNumber(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : undefined;
}

// Differences in a tool's input that many servers ignore, and that the policy therefore must not rely on.

/** Text without its letter case, character width, invisible characters and outer spaces. */
const foldCase = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim()
    .toLowerCase()
    .toUpperCase();

/** The same for `dry_run`, `dryRun`, `Dry-Run` and `dry_run[]`. */
export const foldKey = (key: string): string => foldCase(key).replace(/[^\p{L}\p{N}]/gu, "");

/** Left out, or filled in with nothing. */
export const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
