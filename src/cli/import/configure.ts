import { basename, resolve } from "node:path";
import { parseDocument } from "yaml";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { compileFiles } from "../compile-files.ts";
import { type AssembledAgent, findSource } from "./assemble.ts";
import type { VaultAgent } from "./discover.ts";
import { CAPS, deniedTools, type Policy } from "./policy.ts";

type Setting = [path: string[], value: unknown];

export const folderName = ({ dir }: VaultAgent): string => basename(resolve(dir));

/** Writes settings from outside the agent's folder into agent.yaml. Creates no file if there are none. */
export function configure(agent: VaultAgent, assembled: AssembledAgent, all: VaultAgent[], policy?: Policy): void {
  const rules = policy?.agents[agent.name] ?? policy?.agents[folderName(agent)];
  const model = rules?.model ?? policy?.model;
  const initialSettings: Setting[] = [];
  if (model) initialSettings.push([["model"], model]);
  if (assembled.hasUnenforcedPolicy) initialSettings.push([["permission_mode"], "safe"]);
  writeSettings(assembled, initialSettings);

  const { spec } = compileFiles(agent.name, assembled.files);
  if (!spec) return;
  const settings = renamedDelegates(agent, spec, all);
  for (const key of CAPS) {
    const cap = rules?.cost_caps[key];
    if (typeof cap === "number" && cap < (spec.budget[key] ?? Infinity)) settings.push([["budget", key], cap]);
  }
  const denied = rules ? deniedTools(rules) : [];
  if (denied.length > 0) settings.push([["deny"], [...spec.deny, ...denied]]);
  writeSettings(assembled, settings);
}

/** A roster refers to sibling folders, whose agents may have been renamed by the import. */
function renamedDelegates(agent: VaultAgent, { delegates }: AgentSpec, all: VaultAgent[]): Setting[] {
  const peers = all.filter(({ dir }) => resolve(dir, "..") === resolve(agent.dir, ".."));
  const renamed = delegates.map((name) => peers.find((peer) => folderName(peer).toLowerCase() === name)?.name ?? name);
  return renamed.join() === delegates.join() ? [] : [[["delegates"], renamed]];
}

function writeSettings({ files }: AssembledAgent, settings: Setting[]): void {
  if (settings.length === 0) return;
  const path = findSource(files, "agent.yaml") ?? "agent.yaml";
  const document = parseDocument(new TextDecoder().decode(files.get(path)));
  // The commit will fail, and report the line.
  if (document.errors.length > 0) return;
  for (const [keys, value] of settings) document.setIn(keys, value);
  files.set(path, Buffer.from(document.toString()));
}
