import { distance } from "fastest-levenshtein";
import type { Diagnostic } from "../contract/agents.ts";

/** A file, and a line of it counted from 1. */
export interface SourceLocation {
  path: string;
  line?: number;
}

/** A value, and where its author wrote it. */
export interface Placed<Value> {
  value: Value;
  at: SourceLocation;
}

export interface Report {
  error(at: SourceLocation, message: string): void;
  warn(at: SourceLocation, message: string): void;
  failed(): boolean;
  diagnostics(): Diagnostic[];
}

/** Per severity. Later diagnostics are dropped. */
export const MAX_DIAGNOSTICS = 100;
const MAX_QUOTED_CHARS = 120;

export function createReport(): Report {
  const errors: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  const adder = (list: Diagnostic[], severity: Diagnostic["severity"]) => (at: SourceLocation, message: string) => {
    // Messages quote files, and end up on terminals.
    if (list.length < MAX_DIAGNOSTICS) list.push({ severity, ...at, message: message.replace(/\p{Cc}/gu, " ") });
  };
  const byPlace = (a: Diagnostic, b: Diagnostic) => a.path.localeCompare(b.path, "en") || (a.line ?? 0) - (b.line ?? 0);
  return {
    error: adder(errors, "error"),
    warn: adder(warnings, "warning"),
    failed: () => errors.length > 0,
    diagnostics: () => [...errors.toSorted(byPlace), ...warnings.toSorted(byPlace)],
  };
}

export function quote(text: string): string {
  return `\`${text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS).toWellFormed()}…` : text}\``;
}

/** The name that `word` is probably a misspelling of, ignoring case and punctuation. */
export function closest(word: string, names: Iterable<string>): string | undefined {
  const normalize = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const typed = normalize(word);
  let best: string | undefined;
  let fewestEdits = (typed.length < 4 ? 1 : typed.length < 12 ? 2 : 3) + 1;
  for (const name of names) {
    const candidate = normalize(name);
    if (Math.abs(candidate.length - typed.length) >= fewestEdits) continue;
    const edits = distance(typed, candidate);
    if (edits < fewestEdits) [best, fewestEdits] = [name, edits];
  }
  return best;
}

/** The hint for an unknown name: the closest match, or else the list of valid names. */
export function suggest(word: string, names: readonly string[]): string {
  const match = closest(word, names);
  if (match !== undefined) return `did you mean ${quote(match)}?`;
  return names.length === 0 ? "remove it" : `use one of ${names.slice(0, 40).map(quote).join(", ")}`;
}
