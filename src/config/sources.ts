import { isUtf8 } from "node:buffer";
import { KIB, MIB } from "../contract/limits.ts";
import { intendedSource, MAX_SOURCE_BYTES, sourceName } from "./paths.ts";
import { quote, type Report } from "./report.ts";
import { normalizeText } from "./text/lines.ts";

export interface Source {
  /** As it was committed. */
  path: string;
  /** With `\n` line endings and no byte order mark. */
  text: string;
}

/** By `sourceName`, in order of that name. */
export type Sources = ReadonlyMap<string, Source>;

/** Collects the sources of the agent's own folder, or of the inherited one under `prefix`. */
export function collectSources(files: ReadonlyMap<string, string>, report: Report, prefix = ""): Sources {
  const sources = new Map<string, Source>();
  for (const [path, text] of files) {
    if (!path.startsWith(prefix)) continue;
    const intended = intendedSource(path.slice(prefix.length));
    if (intended !== undefined) {
      report.error({ path }, `This file is not read; rename it to ${quote(intended)}, or move it into a subfolder`);
    }
    const name = sourceName(path.slice(prefix.length));
    if (name === undefined) continue;
    const duplicate = sources.get(name);
    if (duplicate)
      report.error({ path }, `${quote(duplicate.path)} is another spelling of this file's name; delete one of them`);
    else sources.set(name, { path, text: normalizeText(text).replaceAll("\0", "") });
    if (text.includes("\0")) report.error({ path }, "This file holds NUL characters; save it as plain UTF-8 text");
  }
  return new Map([...sources].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function sourcesUnder(sources: Sources, folder: string): Source[] {
  return [...sources].filter(([name]) => name.startsWith(folder)).map(([, source]) => source);
}

/** Why the compiler cannot be given this file. */
export function sourceProblem(bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_SOURCE_BYTES)
    return `is larger than ${MAX_SOURCE_BYTES / KIB} KiB; move reference text to wiki/`;
  return isUtf8(bytes) ? undefined : "is not UTF-8; save it as UTF-8";
}

/** All sources are held in memory and compiled whenever the agent wakes. */
export function sizeProblem(files: ReadonlyMap<string, string>): string | undefined {
  if ([...files.values()].reduce((total, text) => total + Buffer.byteLength(text), 0) <= 4 * MIB) return undefined;
  return "Configuration, persona and SKILL.md files may take 4 MiB in all. Move reference text to wiki/.";
}
