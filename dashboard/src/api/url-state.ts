import { navigate, useSearch } from "wouter/use-browser-location";

type Values = Record<string, string | null | undefined>;

/** A query string with its `?`, without the values that are empty. */
export function queryString(values: Values): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) search.set(name, value);
  return search.size > 0 ? `?${search}` : "";
}

/** The address's query, where filters and selections live so that a link or a reload keeps them. */
export function useUrlState(): [
  Partial<Record<string, string>>,
  (changes: Values, how?: { replace: boolean }) => void,
] {
  const values = Object.fromEntries([...new URLSearchParams(useSearch())].filter(([, value]) => value));
  return [values, (changes, how) => navigate(location.pathname + queryString({ ...values, ...changes }), how)];
}

/** The choice that a value from the address names, if it names one. */
export const oneOf = <Choice extends string>(choices: readonly Choice[], value: unknown) =>
  choices.find((choice) => choice === value);
