import type { AgentSpec } from "../../config/agent-spec.ts";
import { type TemplateScope, templatePaths, valueAt } from "../../config/templates.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import { KIB } from "../../contract/limits.ts";

// A run request is stored as JSON in one row of at most 2 MB, so both of these are measured as JSON.

/** About as much as a window of 200,000 tokens holds. */
const INPUT_BYTES = 512 * KIB;
const SCOPE_BYTES = 512 * KIB;

const TRUNCATION_NOTE = `\n[The rest is left out: an input holds ${INPUT_BYTES / KIB} KiB.]`;

export function fitInput(input: string): string {
  let text = input.slice(0, INPUT_BYTES);
  for (let size = jsonBytes(text); size > INPUT_BYTES; size = jsonBytes(text)) {
    text = text.slice(0, Math.floor((text.length * INPUT_BYTES) / size));
  }
  return text.toWellFormed() + (text.length < input.length ? TRUNCATION_NOTE : "");
}

/** The paths that the agent's tools read once a run is under way. */
export function boundPaths({ http_tools }: Pick<AgentSpec, "http_tools">): string[] {
  return Object.values(http_tools).flatMap(({ bind }) => Object.values(bind).flatMap(templatePaths));
}

/** Returns a scope that holds only the values at these paths. */
export function narrowScope(scope: TemplateScope, paths: string[]): TemplateScope {
  const narrowed = pick(scope, paths);
  if (jsonBytes(narrowed) <= SCOPE_BYTES) return narrowed;
  throw new HoldfastError(
    "too_large",
    `The values that the agent's tools bind come to more than ${SCOPE_BYTES / KIB} KiB. Bind smaller parts of the body.`,
  );
}

function pick(source: unknown, paths: string[]): Record<string, unknown> {
  const headOf = (path: string) => path.split(".", 1).join();
  const entries = [...Map.groupBy(paths, headOf)].flatMap(([key, group]) => {
    const value = valueAt(source, key);
    if (value === undefined) return [];
    const rests = group.map((path) => path.slice(key.length + 1));
    return [[key, group.includes(key) ? value : pick(value, rests)] as const];
  });
  return Object.fromEntries(entries);
}
