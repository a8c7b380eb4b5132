import { basename, resolve } from "node:path";
import { parseDocument } from "yaml";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { compileFiles } from "../compile-files.ts";
import { type Draft, pathOf } from "./assemble.ts";
import type { Found } from "./discover.ts";
import { CAPS, deniedBy, type Policy } from "./policy.ts";

type Setting = [path: string[], value: unknown];

export const folderName = ({ dir }: Found): string => basename(resolve(dir));

/** Writes settings from outside the agent's folder into agent.yaml. Creates no file if there are none. */
export function configure(found: Found, draft: Draft, { all, policy }: { all: Found[]; policy?: Policy }): void {
  const terms = policy?.agents[found.name] ?? policy?.agents[folderName(found)];
  const model = terms?.model ?? policy?.model;
  const first: Setting[] = [];
  if (model) first.push([["model"], model]);
  if (draft.lostGate) first.push([["permission_mode"], "safe"]);
  write(draft, first);

  const { spec } = compileFiles(found.name, draft.files);
  if (!spec) return;
  const settings = renamedDelegates(found, spec, all);
  for (const key of CAPS) {
    const cap = terms?.cost_caps[key];
    if (typeof cap === "number" && cap < (spec.budget[key] ?? Infinity)) settings.push([["budget", key], cap]);
  }
  const denied = terms ? deniedBy(terms) : [];
  if (denied.length > 0) settings.push([["deny"], [...spec.deny, ...denied]]);
  write(draft, settings);
}

/** A roster refers to sibling folders, whose agents may have been renamed by the import. */
function renamedDelegates(found: Found, { delegates }: AgentSpec, all: Found[]): Setting[] {
  const siblings = all.filter(({ dir }) => resolve(dir, "..") === resolve(found.dir, ".."));
  const renamed = delegates.map((name) => siblings.find((one) => folderName(one).toLowerCase() === name)?.name ?? name);
  return renamed.join() === delegates.join() ? [] : [[["delegates"], renamed]];
}

function write({ files }: Draft, settings: Setting[]): void {
  if (settings.length === 0) return;
  const path = pathOf(files, "agent.yaml") ?? "agent.yaml";
  const document = parseDocument(new TextDecoder().decode(files.get(path)));
  // The commit will fail, and report the line.
  if (document.errors.length > 0) return;
  for (const [keys, value] of settings) document.setIn(keys, value);
  files.set(path, Buffer.from(document.toString()));
}
