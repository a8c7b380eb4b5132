// Differences in a tool's input that many servers ignore, and that the gate therefore must not rely on.

/** Text without its letter case, character width, invisible characters and outer spaces. */
export const foldCase = (text: string): string =>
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
