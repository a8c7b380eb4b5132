import canonicalJson from "fast-json-stable-stringify";

type Fields = Record<string, unknown>;

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** In a merge patch, null and absent are the same value. */
const same = (a: unknown, b: unknown) => canonicalJson(a ?? null) === canonicalJson(b ?? null);
const has = (list: unknown[], wanted: unknown) => list.some((item) => same(item, wanted));

const changedMeanwhile = (name: string) =>
  new Error(`Someone changed ${name} while this form was open. Close the form, and open it again to see their change.`);

/**
 * Turns a merge patch that was written against `base` into one against `current`. It leaves out what the patch does not
 * change, merges lists item by item, and throws where both sides changed one value or added one name.
 */
export function rebase(base: Fields, patch: Fields, current: Fields): Fields {
  const changed = Object.keys(patch).filter((key) => !same(base[key], patch[key]));
  return Object.fromEntries(changed.map((key) => [key, rebaseValue(key, base[key], patch[key], current[key])]));
}

function rebaseValue(name: string, base: unknown, patch: unknown, current: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(patch) && Array.isArray(current))
    return rebaseList(name, base, patch, current);
  if (isObject(patch) && isObject(current)) {
    if (isObject(base)) return rebase(base, patch, current);
    throw new Error(`${name} already exists. Edit it, or choose another name.`);
  }
  if (same(current, base) || same(current, patch)) return patch;
  throw changedMeanwhile(name);
}

function rebaseList(name: string, base: unknown[], patch: unknown[], current: unknown[]): unknown[] {
  if (same(base, current)) return patch;
  const removed = base.filter((item) => !has(patch, item));
  const added = patch.filter((item) => !has(base, item) && !has(current, item));
  // An item that both sides have edited would otherwise be there twice.
  if (added.length > 0 && removed.some((item) => !has(current, item))) throw changedMeanwhile(name);
  return [...current.filter((item) => !has(removed, item)), ...added];
}
