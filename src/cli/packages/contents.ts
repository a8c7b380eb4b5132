import { join, posix } from "node:path";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { INHERITED } from "../../config/inherited-paths.ts";
import { sourceName } from "../../config/paths.ts";
import { secretNames } from "../../config/templates.ts";
import { isJsonObject } from "../../contract/json.ts";
import { CommandError } from "../command-error.ts";
import { compileFiles } from "../compile-files.ts";
import { type Files, filesUnder } from "../push/read-folder.ts";
import { withInherited } from "./inherit.ts";

/** An agent or a skill in a package, and what it would be able to do once pushed. */
export interface Entry {
  /** As `extends` and `push` take it. */
  reference: string;
  kind: "agent" | "skill";
  asks: Record<string, string[]>;
  /** Why what it asks for could not be told. */
  problem: string | null;
}

export function foldersIn(files: Files): { path: string; kind: Entry["kind"] }[] {
  const found = new Map<string, Entry["kind"]>();
  for (const path of [...files.keys()].sort()) {
    if (`/${path}`.includes(`/${INHERITED}`)) continue;
    const name = posix.basename(path);
    if (/^skill\.md$/i.test(name)) found.set(posix.dirname(path), "skill");
    else if (["agent.yaml", "model.md"].includes(sourceName(name) ?? "")) found.set(posix.dirname(path), "agent");
  }
  return [...found].map(([path, kind]) => ({ path, kind }));
}

export async function contentsOf(name: string, dir: string, files: Files): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const { path, kind } of foldersIn(files)) {
    const reference = posix.join(`@${name}`, path);
    const own = path === "." ? files : filesUnder(files, `${path}/`);
    entries.push({
      reference,
      kind,
      ...(kind === "agent" ? await read(join(dir, path), own) : { asks: {}, problem: null }),
    });
  }
  return entries;
}

async function read(dir: string, own: Files): Promise<Pick<Entry, "asks" | "problem">> {
  try {
    const { files } = await withInherited(dir, own);
    const { spec, diagnostics } = compileFiles("package", files);
    // One that is only meant to be extended may leave the model to its child.
    const child: Files = new Map(
      [...files].map(([path, bytes]) => [path.startsWith(INHERITED) ? path : `${INHERITED}itself/${path}`, bytes]),
    );
    const usable =
      spec ?? compileFiles("package", child.set("agent.yaml", Buffer.from("extends: itself\nmodel: any/any"))).spec;
    if (usable) return { asks: asksOf(usable), problem: null };
    const [{ path, line, message } = { path: "", message: "" }] = diagnostics;
    return { asks: {}, problem: `${path}${line ? `:${line}` : ""}: ${message}` };
  } catch (error) {
    if (error instanceof CommandError) return { asks: {}, problem: error.message };
    throw error;
  }
}

function asksOf(spec: AgentSpec): Entry["asks"] {
  const texts = [...textsIn({ ...spec, scripts: {}, persona: "", secret_entries: [] })];
  const valuesOf = (key: RegExp) => texts.filter(([name]) => key.test(name)).map(([, text]) => text);
  const asks = {
    tools: [
      ...spec.builtin_tools,
      ...Object.entries(spec.http_tools).map(([name, { risk }]) => `${name} (${risk})`),
      ...spec.code_tools.map((name) => `${name} (in code)`),
      ...Object.entries(spec.mcp_servers).map(([name, { risk }]) => `${name}__* (${risk})`),
    ],
    hosts: [
      ...valuesOf(/^url$/).map((url) => URL.parse(url)?.host ?? url),
      ...spec.web_hosts.map((host) => (host === "*" ? "any public host" : host)),
    ],
    secrets: [...valuesOf(/(^|_)secret$/), ...texts.flatMap(([, text]) => secretNames(text))],
    runners: Object.keys(spec.runners),
    delegates: spec.delegates,
    hooks: spec.hooks.map(({ at }) => at),
    triggers: [
      ...Object.keys(spec.schedules).map((name) => `schedule ${name}`),
      ...Object.keys(spec.webhooks).map((name) => `webhook ${name}`),
      ...(spec.email ? ["email"] : []),
    ],
    unasked: [
      ...(spec.permission_mode === "yolo" ? ["permission_mode: yolo"] : []),
      ...spec.allow.map(({ tool }) => tool),
    ],
  };
  return Object.fromEntries(
    Object.entries(asks).flatMap(([key, list]) => (list.length > 0 ? [[key, [...new Set(list)]]] : [])),
  );
}

/** Every text in a value, with the key that it is under, so that no section with a URL or a secret is overlooked. */
function* textsIn(value: unknown, key = ""): Generator<[string, string]> {
  if (typeof value === "string") yield [key, value];
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item, key);
  else if (isJsonObject(value)) for (const [name, inner] of Object.entries(value)) yield* textsIn(inner, name);
}
