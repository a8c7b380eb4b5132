import canonicalJson from "fast-json-stable-stringify";
import type { AgentSpec, AgentYaml } from "./agent-spec.ts";
import { mayBeRemote } from "./check-rules.ts";
import { type AgentFormat, keysWithValues } from "./format.ts";
import { matchesGlob } from "./glob.ts";
import { type ConfigKey, difference, GRANT_KINDS, type Grants } from "./key.ts";

// What a configuration allows, worked out from the declarations of its keys.

/** These tools only read the agent's own skills, and every agent with a skill has them. */
const SKILL_TOOLS = ["load_skill", "load_skill_file"];

/** The entries that only an admin may add or change, and the secrets that they name. */
export function secretUseOf(format: AgentFormat, keys: AgentYaml): Pick<AgentSpec, "secret_entries" | "secret_names"> {
  const guarded = keysWithValues(format, keys).flatMap(({ name: section, key, value }) =>
    entriesOf(key, value).flatMap(({ name, entry }) => {
      const secrets = key.secrets?.(entry).filter((secret) => secret !== undefined) ?? [];
      return key.adminOnly || secrets.length > 0 ? { json: canonicalJson({ section, name, entry }), secrets } : [];
    }),
  );
  return {
    secret_entries: guarded.map(({ json }) => json).sort(),
    secret_names: [...new Set(guarded.flatMap(({ secrets }) => secrets))],
  };
}

function entriesOf({ inherit }: ConfigKey, value: unknown): { name?: string; entry: unknown }[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.map((entry) => ({ entry }));
  // A mapping of settings is one entry, so that a URL cannot be changed independently of its secret.
  return typeof inherit === "string"
    ? [{ entry: value }]
    : Object.entries(value).map(([name, entry]) => ({ name, entry }));
}

/** The spec of a run that is pinned to another commit. Current restrictions still apply to it. */
export function pinnedSpec(format: AgentFormat, current: AgentSpec, pinned: AgentSpec): AgentSpec {
  const both = <Item>(items: Item[], others: Item[]) => [...items, ...difference(others, items)];
  const values = keysWithValues(format, current).flatMap(({ name, key: { whenPinned }, value }) => {
    const other = Reflect.get(pinned, name);
    if (whenPinned === "pinned") return [];
    if (whenPinned === "current") return [[name, value]];
    return [[name, whenPinned === "both" ? both([value].flat(), other) : whenPinned(value, other)]];
  });
  const spec = { ...pinned, ...Object.fromEntries(values) };
  return {
    ...spec,
    tool_sources: toolSourcesOf(format, spec).map(({ source }) => source),
    secret_entries: both(current.secret_entries, pinned.secret_entries),
  };
}

export const toolSourcesOf = (format: AgentFormat, values: AgentSpec | AgentYaml) =>
  keysWithValues(format, values).flatMap(({ name, key, value }) =>
    key.isToolSource ? Object.keys(value ?? {}).map((source) => ({ key: name, source })) : [],
  );

/** What an agent would be able to do, by kind. Empty kinds are left out. */
export function grantsOf(format: AgentFormat, spec: AgentSpec): Record<string, string[]> {
  const all: Grants[] = [
    { tools: spec.builtin_tools, secrets: spec.secret_names },
    ...keysWithValues(format, spec).flatMap(({ key, value }) => (value && key.grants?.(value)) || []),
  ];
  const ofKind = (kind: keyof Grants) => [...new Set(all.flatMap((grants) => grants[kind] ?? []))];
  const byKind = GRANT_KINDS.map((kind) => [kind, ofKind(kind)] as const);
  return Object.fromEntries(byKind.filter(([, list]) => list.length > 0));
}

/** Each thing that an agent can do and the other cannot, or can do without the approval that the other needs. */
export function excessPermissions(format: AgentFormat, spec: AgentSpec, other: AgentSpec): string[] {
  const tools = [...spec.builtin_tools, ...Object.keys(spec.http_tools), ...spec.code_tools];
  const mayHaveTool = (glob: string) => tools.some((name) => matchesGlob(glob, name)) || mayBeRemote(glob, spec);
  return [
    ...difference(spec.builtin_tools, [...other.builtin_tools, ...SKILL_TOOLS]).map((name) => `it has ${name}`),
    ...keysWithValues(format, spec).flatMap(
      ({ name, key, value }) => key.exceeds?.(value, Reflect.get(other, name), { mayHaveTool, deny: spec.deny }) ?? [],
    ),
    ...Object.keys({ ...spec.tool_risks, ...other.tool_risks })
      .filter((name) => mayHaveTool(name) && spec.tool_risks[name] !== other.tool_risks[name])
      .map((name) => `it gives ${name} a different risk class`),
  ];
}
