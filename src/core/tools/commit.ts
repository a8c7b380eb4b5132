import { mayWrite } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { pathProblem, toChanges } from "../files/changes.ts";
import type { CommitOptions } from "../files/writes.ts";
import type { ToolContext } from "./tool.ts";

/** How every tool writes files: one commit, made once, in the run's name, and only under the agent's write paths. */
export function commitAsRun(
  edit: () => Promise<Record<string, string | null>>,
  context: ToolContext,
  options: Pick<CommitOptions, "message" | "dryRun" | "key">,
): Promise<CommitReply> {
  const { agent, runId, key, signal, files: vault } = context;
  const changes = async () => {
    const files = await edit();
    for (const path of Object.keys(files)) checkWritable(path, context);
    return toChanges(files);
  };
  return vault.commit(changes, { author: `agent:${agent}`, runId, key, signal, ...options });
}

/** Changes one file for a file tool. Notes are excluded: only a capture validates them and updates the index. */
export async function commitFile(
  { path, message, edit }: { path: string; message: string; edit(): Promise<string | null> },
  context: ToolContext,
): Promise<void> {
  checkWritable(path, context);
  if (/^memory(\/|$)/i.test(path))
    throw new HoldfastError(
      "write_path_violation",
      `${path} cannot be written: only atomic_capture writes in memory/.`,
    );
  await commitAsRun(async () => ({ [path]: await edit() }), context, { message });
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
