import { join } from "node:path";
import type { CommitReply } from "../../contract/agents.ts";
import { CommandError } from "../command-error.ts";
import { SYNC_DIR } from "./bases.ts";
import type { Difference } from "./compare.ts";
import { type OnProgress, sendCommit } from "./send.ts";
import { conflictError, isAgentsWork, type Pair, settle, survey } from "./survey.ts";

/** More than a person prunes by hand. A `git clean` or a switch of branch takes away every note that was pulled. */
const MAX_UNASKED_DELETIONS = 10;

export interface PushOptions extends Pair {
  message?: string;
  dryRun?: boolean;
  /** Delete the files that the folder never had, except those that the agent wrote. */
  prune?: boolean;
  /** Where both sides have changed a file, send the folder's copy. */
  overwrite?: boolean;
  /** Record the base in the folder, for the next push or pull. */
  track?: boolean;
  onProgress?: OnProgress;
}

export interface Pushed extends CommitReply {
  agent: string;
  /** The part of `changed` that is gone. */
  deleted: string[];
  /** Not sent, because the agent wrote its copy and this folder has never seen that. */
  kept: string[];
  /** Changed in the agent and not in the folder. A pull brings them. */
  behind: string[];
  skipped: string[];
}

/** Commits what the folder has changed since its base, and leaves alone what the agent has. */
export async function pushFolder(options: PushOptions): Promise<Pushed> {
  const { client, agent, message, dryRun, prune, overwrite, track, onProgress } = options;
  const found = await survey(options);
  const { files, stored, head, skipped } = found;

  function fateOf({ path, side, inFolder }: Difference): "sent" | "conflict" | "kept" | "behind" {
    const isAgents = isAgentsWork(stored.get(path));
    switch (side) {
      case "folder":
        return "sent";
      case "both":
        return overwrite ? "sent" : "conflict";
      case "unrelated":
        return isAgents && !overwrite ? "kept" : "sent";
      case "agent":
        return prune && !inFolder && !isAgents ? "sent" : "behind";
    }
  }
  const those = (fate: ReturnType<typeof fateOf>) =>
    found.differences.filter((difference) => fateOf(difference) === fate).map(({ path }) => path);

  if (those("conflict").length > 0) {
    const remedy =
      "Nothing was pushed. `holdfast diff` shows both. Merge by hand and `push --overwrite`, or take the agent's with `pull --overwrite`.";
    throw conflictError(those("conflict"), remedy);
  }

  const paths = those("sent");
  const deleted = paths.filter((path) => !files.has(path));
  const learnt = deleted.filter((path) => isAgentsWork(stored.get(path)));
  if (learnt.length > MAX_UNASKED_DELETIONS && !prune) {
    throw new CommandError(
      `${learnt.length} files that the agent wrote, such as ${learnt[0]}, are gone from the folder, so nothing was pushed. ` +
        `If you mean to delete them, add --prune. If not, delete ${join(options.dir, SYNC_DIR)} and pull.`,
    );
  }
  const outgoing = paths.map((path) => ({ path, bytes: files.get(path) ?? null }));
  const sending = { client, agent, onProgress, options: { base_commit: head, message, dry_run: dryRun } };
  const reply = paths.length > 0 ? await sendCommit(outgoing, sending) : { id: null, changed: [], diagnostics: [] };

  const commit = reply.id ?? head;
  if (track && !dryRun && commit) await settle(options, found, { commit, paths, from: "folder" });
  return { agent, ...reply, deleted, kept: those("kept"), behind: those("behind"), skipped };
}
