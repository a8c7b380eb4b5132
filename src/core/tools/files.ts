import { isUtf8 } from "node:buffer";
import { mayWrite } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { pathProblem, toChanges, toText } from "../files/changes.ts";
import type { CommitOptions } from "../files/writes.ts";
import { readOutputAt } from "./output.ts";
import { ruleMatches } from "./rules.ts";
import type { ToolContext } from "./tool.ts";

/** A line, or 2,000 characters of a longer one, so that a file with no line breaks can be paged through too. */
export const LINE = /[^\n]{1,2000}\n?|\n/gu;

export const normalizePath = (written: string): string => written.replace(/^(\.(\/|$))+/, "");

/** The text of a file, or of a long tool output. */
export async function readText(
  path: string,
  { files, blobs, mayReadOutput, stagedNotes }: ToolContext,
): Promise<string> {
  const held = stagedNotes?.textOf(path);
  if (held !== undefined) return held;
  const bytes = await files.read(path);
  if (bytes && !isUtf8(bytes)) throw new HoldfastError("tool_failed", `${path} is not UTF-8 text.`);
  const text = bytes ? toText(bytes) : await readOutputAt(blobs, path, mayReadOutput);
  if (text === null) throw noSuchFile(path);
  return text;
}

export const noSuchFile = (path: string) =>
  new HoldfastError(
    "not_found",
    `There is no file ${path}. Paths start at the top of your folder, like memory/INDEX.md.`,
  );

/** Whether a `deny` or `ask` rule keeps `read_file` from this path. Tools that read many files must not bypass it. */
export function isReadRestricted(path: string, { restrictions }: ToolContext): boolean {
  return restrictions().some(
    (rule) => "path" in rule.when && ruleMatches(rule, "read_file", { path }, { inDoubt: true }),
  );
}

/** How every tool writes files: one commit, made once, in the run's name, and only under the agent's write paths. */
export function commitAsRun(
  edit: () => Promise<Record<string, string | null>>,
  context: ToolContext,
  options: Pick<CommitOptions, "message" | "dryRun" | "key">,
): Promise<CommitReply> {
  const { agent, runId, key, signal, files } = context;
  const changes = async () => {
    const writes = await edit();
    for (const path of Object.keys(writes)) checkWritable(path, context);
    return toChanges(writes);
  };
  return files.commit(changes, { author: `agent:${agent}`, runId, key, signal, ...options });
}

export function checkWritable(path: string, { spec }: Pick<ToolContext, "spec">): void {
  const problem = pathProblem(path);
  if (!problem && mayWrite(spec, path)) return;
  const allowed =
    spec.write_paths.length > 0 ? `You may write under ${spec.write_paths.join(", ")}` : "You have no write paths";
  const except = ["your configuration, persona and skills", ...spec.read_only_paths].join(", ");
  throw new HoldfastError(
    "write_path_violation",
    `${path} cannot be written${problem ? `: ${problem}` : ""}. ${allowed}, and never ${except}.`,
  );
}
