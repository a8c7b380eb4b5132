import { navigate, useSearch } from "wouter/use-browser-location";

type Values = Record<string, string | null | undefined>;

/** A query string with its `?`, without the values that are empty. */
export function queryString(values: Values): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) search.set(name, value);
  return search.size > 0 ? `?${search}` : "";
}

/** State stored in the query string, so that links and reloads keep filters and selections. */
export function useUrlState(): [
  Partial<Record<string, string>>,
  (changes: Values, options?: { replace: boolean }) => void,
] {
  const values = Object.fromEntries([...new URLSearchParams(useSearch())].filter(([, value]) => value));
  return [values, (changes, options) => navigate(location.pathname + queryString({ ...values, ...changes }), options)];
}

/** Narrows a value to one of `choices`, or undefined. */
export const oneOf = <Choice extends string>(choices: readonly Choice[], value: unknown) =>
  choices.find((choice) => choice === value);
