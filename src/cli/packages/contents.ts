import { join, posix } from "node:path";
import { INHERITED } from "../../config/inherited-paths.ts";
import { sourceName } from "../../config/paths.ts";
import { grantsOf } from "../../config/permissions.ts";
import { agentFormat } from "../../worker/compiler.ts";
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
    if (usable) return { asks: grantsOf(agentFormat, usable), problem: null };
    const [{ path, line, message } = { path: "", message: "" }] = diagnostics;
    return { asks: {}, problem: `${path}${line ? `:${line}` : ""}: ${message}` };
  } catch (error) {
    if (error instanceof CommandError) return { asks: {}, problem: error.message };
    throw error;
  }
}
