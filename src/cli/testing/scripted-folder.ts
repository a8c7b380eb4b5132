import { isUtf8 } from "node:buffer";
import { parseDocument, stringify } from "yaml";
import type { CommitRequest } from "../../contract/agents.ts";
import { readFolder } from "../push/read-folder.ts";

/** A model turn: its text, its tool calls, or both. `{{input}}` and `{{result}}` are filled in. */
export type Turn = string | { text?: string; calls?: { name: string; input?: Record<string, unknown> }[] };

export interface Reply {
  /** A phrase in the latest user message, or several of which any will do. Without it the reply always matches. */
  when?: string | string[];
  /** One for each model turn since that message; the last repeats. */
  turns: Turn[];
}

export interface Folder {
  /** The agent's folder. It is only read. */
  dir?: string;
  /** Keys of agent.yaml, in place of the folder's. */
  config?: Record<string, unknown>;
  /** The first reply that matches is used. */
  replies: Reply[];
}

export const scriptedModel = (agent: string) => `scripted/${agent}`;

/** A folder's files, with every model that its agent.yaml names replaced by the script. */
export function scriptedFiles(agent: string, { dir, config = {}, replies }: Folder): CommitRequest["files"] {
  const model = scriptedModel(agent);
  const files = dir === undefined ? new Map<string, Buffer>() : readFolder(dir).files;
  const source = files.get("agent.yaml") ?? Buffer.alloc(0);
  if (!isUtf8(source)) throw new Error(`${dir}/agent.yaml is not UTF-8; save it as UTF-8.`);
  const yaml = parseDocument(source.toString());
  if (yaml.errors[0]) throw new Error(`${dir}/agent.yaml is not valid YAML: ${yaml.errors[0].message}`);

  const keys = { ...yaml.toJS(), ...config, model };
  for (const key of ["fallback_model", "helper_model"]) keys[key] &&= model;
  for (const part of ["review", "subagents"]) keys[part] &&= withModel(keys[part], model);

  const script = replies.map(({ when, turns }) => ({
    when,
    turns: turns.map((turn) => (typeof turn === "string" ? { text: turn } : turn)),
  }));
  return {
    ...Object.fromEntries([...files].map(([path, bytes]) => [path, { base64: bytes.toString("base64") }])),
    "agent.yaml": stringify(keys),
    [`${model}.yaml`]: stringify({ replies: script }),
  };
}

function withModel(part: unknown, model: string): unknown {
  return JSON.parse(JSON.stringify(part), (key, value) =>
    key === "model" && typeof value === "string" ? model : value,
  );
}
