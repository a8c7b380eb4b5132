import { KIB } from "../contract/limits.ts";
import { withoutInheritedPrefix } from "./inherited-paths.ts";

export const MAX_SOURCE_BYTES = 128 * KIB;

const VAULT_FILES = ["model", "tools", "roster", "mcp", "goal", "judges", "mandates", "policy", "serve"];
const ROOT_SOURCES = ["agent.yaml", "tools.override.md", "persona.link.md", ...VAULT_FILES.map((stem) => `${stem}.md`)];
const NESTED_SOURCE = /^(persona\/[^/]+\.md|skills\/[^/]+\/skill\.md|scripted\/[^/]+\.yaml)$/;

/** `name` comes from `sourceName`. */
export const isRubric = (name: string): boolean => /^(rubrics\/[^/]+|evals\/rubric)\.md$/.test(name);

/** Names that were probably meant for a file that can hold a cap or a gate. */
const MISNAMED: [RegExp, string][] = [
  [/^agents?\.(yaml|json|toml|txt)$/, "agent.yaml"],
  [/^models?\.(md|yaml|txt)$/, "model.md"],
  [/^tools?\.(md|yaml|txt)$/, "tools.md"],
  [/^judges?\.(md|yaml)$/, "judges.md"],
  [/^mandates?\.(md|yaml)$/, "mandates.md"],
  [/^polic(y|ies)\.(md|yaml)$/, "policy.md"],
];

/** One spelling for paths that differ only in letter case, or in `.yml` and `.markdown`. */
function canonicalName(path: string): string {
  return path
    .toLowerCase()
    .replace(/\.yml$/, ".yaml")
    .replace(/\.markdown$/, ".md");
}

/** The lower-case name under which the compiler reads this file, if it does. */
export function sourceName(path: string): string | undefined {
  const name = canonicalName(path);
  return ROOT_SOURCES.includes(name) || NESTED_SOURCE.test(name) || isRubric(name) ? name : undefined;
}

/** The source that this file was probably meant to be, as `model.md` for `models.md` or `model.md.txt`. */
export function intendedSource(path: string): string | undefined {
  if (sourceName(path) !== undefined) return undefined;
  const trimmed = path.trim().replace(/(\.(?:md|ya?ml))\.(?:txt|md|ya?ml)$/i, "$1");
  if (sourceName(trimmed) !== undefined) return trimmed;
  return MISNAMED.find(([pattern]) => pattern.test(canonicalName(trimmed)))?.[1];
}

/** Whether the compiler must be given this file. */
export function isSource(path: string): boolean {
  const own = withoutInheritedPrefix(path);
  return sourceName(own) !== undefined || intendedSource(own) !== undefined;
}

/** Under `memory: per_session`, a session's files are stored as `_private/OWNER/PATH`. No run sees that folder. */
const PRIVATE = "_private/";

export const isPrivate = (stored: string): boolean => stored.startsWith(PRIVATE);

export const privatePath = (owner: string | null, path: string): string =>
  owner === null ? path : `${PRIVATE}${owner}/${path}`;

export function splitPrivate(stored: string): { owner: string | null; path: string } {
  const end = isPrivate(stored) ? stored.indexOf("/", PRIVATE.length) : -1;
  return { owner: end === -1 ? null : stored.slice(PRIVATE.length, end), path: stored.slice(end + 1) };
}

/** Paths that an agent may never write, regardless of its `write_paths`. */
export function isProtected(path: string): boolean {
  return isSource(path) || /^(persona|skills|scripted|inherited|evals|_private)(\/|$)/i.test(path);
}

export function isNote(path: string): boolean {
  return /^memory\/[^/]+\.[mM][dD]$/.test(path) && path.toLowerCase() !== "memory/index.md";
}

/** Whether an agent may write this normalized path. Read-only paths match case-insensitively. */
export function mayWrite(spec: { write_paths: string[]; read_only_paths: string[] }, path: string): boolean {
  const folded = (text: string) => text.normalize().toLowerCase();
  return (
    !isProtected(path) &&
    spec.write_paths.some((prefix) => `${path}/`.startsWith(prefix)) &&
    !spec.read_only_paths.some((prefix) => folded(`${path}/`).startsWith(folded(prefix)))
  );
}

/** Converts a path to a prefix: `./notes` becomes `notes/`, and `.` becomes empty. Null if it is outside the folder. */
export function toPrefix(written: string): string | null {
  const path = written.trim().replaceAll("\\", "/");
  const segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  if (isAbsolute(path) || segments.includes("..")) return null;
  while (/^\*+$/.test(segments.at(-1) ?? "")) segments.pop();
  const prefix = segments.join("/");
  const isFile = /\.\w+$/.test(prefix) && path.endsWith(prefix);
  return prefix === "" || isFile ? prefix : `${prefix}/`;
}

export function isAbsolute(path: string): boolean {
  return /^([/~$%]|[a-z]:)/i.test(path);
}

/** Whether the file defines how an agent behaves or is tested, as opposed to what it remembers. */
export const isConfiguration = (path: string): boolean =>
  isSource(path) || /^(skills\/|inherited\/|evals\/(golden\/|judge\.md$))/i.test(path);
