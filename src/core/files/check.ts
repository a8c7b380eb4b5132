import type { AgentSpec } from "../../config/agent-spec.ts";
import { type CompileOptions, compileAgent } from "../../config/compile.ts";
import { addedSince, chatUrlsIn, keysIn, type Located, secretsNamedIn } from "../../config/credentials.ts";
import { type AgentFormat, keysWithValues } from "../../config/format.ts";
import { isSource } from "../../config/paths.ts";
import { looksLikeKey } from "../../config/secret-names.ts";
import { sizeProblem, sourceProblem } from "../../config/sources.ts";
import type { Diagnostic } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { type Changes, toText } from "./changes.ts";
import type { Tree } from "./tree.ts";

export interface Compiled {
  spec: AgentSpec;
  diagnostics: Diagnostic[];
}

interface Options extends CompileOptions {
  format: AgentFormat;
  name: string;
  tree: Pick<Tree, "sources">;
}

/** Compiles the folder as it would be after `changes`. Throws `invalid_agent` if it has errors. */
export function compileWith(changes: Changes, { format, name, tree, ...options }: Options): Compiled {
  const sources = tree.sources();
  for (const [path, bytes] of changes) {
    if (!isSource(path)) continue;
    if (bytes === null) sources.delete(path);
    else sources.set(path, readSource(path, bytes));
  }
  const tooLarge = sizeProblem(sources);
  if (tooLarge) throw new HoldfastError("too_large", tooLarge);

  const { spec, diagnostics } = compileAgent(format, { name, files: sources }, options);
  if (!spec) throw invalidAgent(diagnostics);
  return { spec, diagnostics };
}

function readSource(path: string, bytes: Uint8Array): string {
  const message = sourceProblem(bytes);
  if (message) throw invalidAgent([{ severity: "error", path, line: 1, message }]);
  return toText(bytes);
}

export function invalidAgent(diagnostics: Diagnostic[]): HoldfastError {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const [first = ""] = errors.map(({ path, line, message }) => `${path}${line ? `:${line}` : ""}: ${message}`);
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : "";
  return new HoldfastError("invalid_agent", `The agent's files have errors. ${first}${more}`, diagnostics);
}

/** A name that is both a file and a folder could not be copied to a disk. `exists` is false for a deleted path. */
export function checkFileFolderClash(exists: Map<string, boolean>, tree: Tree): void {
  const written = [...exists.keys()].filter((path) => exists.get(path));
  const foldersOf = (path: string) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
  const file = [...new Set(written.flatMap(foldersOf))].find((above) => exists.get(above) ?? tree.file(above));
  if (file) throw new HoldfastError("invalid_request", `${file} is a file, so nothing can be put under it.`);

  const limit = exists.size - written.length + 1;
  const folder = written.find((name) => tree.filesUnder(`${name}/`, { limit }).some(({ path }) => !exists.has(path)));
  if (folder) throw new HoldfastError("invalid_request", `${folder} is a folder. Name a file in it.`);
}

export function checkBase(paths: Iterable<string>, baseCommit: string, tree: Tree): void {
  const base = tree.commit(baseCommit);
  if (!base)
    throw new HoldfastError(
      "invalid_request",
      "base_commit is not a commit of this agent. Use the `id` that a commit gave.",
    );
  const changed = tree.pathsChangedSince(base);
  const conflicts = [...paths].filter((path) => changed.has(path));
  if (conflicts.length === 0) return;
  const message = `${conflicts.slice(0, 5).join(", ")} changed since base_commit. Read the current text, merge, and commit again.`;
  throw new HoldfastError("conflict", message, conflicts);
}

/** Without this, a token that may write could send any secret to a URL of its choice. */
export function checkNoNewSecretUse(before: AgentSpec | undefined, after: AgentSpec): void {
  if (after.secret_entries.every((entry) => before?.secret_entries.includes(entry))) return;
  throw new HoldfastError(
    "forbidden",
    "This commit adds or changes an entry that names a secret, a runner or a tool in code. Commit it with an admin token.",
  );
}

/** Without this, a confined token could run any agent by delegating to it. */
export function checkNoNewDelegates(before: AgentSpec | undefined, after: AgentSpec, confinedTo: string[]): void {
  const outside = after.delegates.find((name) => !confinedTo.includes(name) && !before?.delegates.includes(name));
  if (outside === undefined) return;
  throw new HoldfastError(
    "forbidden",
    `This commit adds the delegate ${outside}, which this token may not use. Commit it with a token that may.`,
  );
}

const STORE = "Store it with `holdfast secrets set NAME`";

function credentialsIn(format: AgentFormat, spec: AgentSpec | undefined) {
  if (!spec) return [];
  const configuration = Object.fromEntries(keysWithValues(format, spec).map(({ name, value }) => [name, value]));
  const flag = (matches: Located[], problem: string) => matches.map((match) => ({ ...match, problem }));
  const keysAsNames = secretsNamedIn(configuration, spec.secret_names).filter(({ text }) => looksLikeKey(text));
  const remedy = `${STORE}, and write \`\${secrets.NAME}\``;
  return [
    ...flag(keysAsNames, `this looks like a key, not a secret's name. ${STORE}, and write NAME`),
    ...flag(chatUrlsIn(configuration), `this URL is the chat's password. ${remedy}`),
    ...flag(keysIn(configuration), `this holds a key, which any \`read\` token could read. ${remedy} in its place`),
  ];
}

/** Files are not encrypted, and any `read` token can read them. `before` is compiled only if there is a finding. */
export function checkNoNewCredentials(
  format: AgentFormat,
  after: AgentSpec,
  before: () => AgentSpec | undefined,
): void {
  const found = credentialsIn(format, after);
  const added = found.length > 0 ? addedSince(credentialsIn(format, before()), found) : [];
  if (added.length === 0) return;
  throw invalidAgent(
    added.map(({ field, problem }) => ({ severity: "error", path: "agent.yaml", message: `${field}: ${problem}` })),
  );
}
