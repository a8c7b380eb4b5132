import { isConfiguration } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import type { Difference } from "../../contract/folders.ts";
import { compareFolder, conflictError, type SyncTarget } from "./compare-folder.ts";
import { isZip } from "./read-zip.ts";
import { type OnProgress, sendCommit, withRetry } from "./send.ts";

export interface PushOptions extends SyncTarget {
  message?: string;
  dryRun?: boolean;
  /** Also delete configuration files that may have been removed from the folder. */
  prune?: boolean;
  /** Send the folder's copy of a file in conflict, and of configuration that was changed in the agent. */
  overwrite?: boolean;
  onProgress?: OnProgress;
}

export interface PushResult extends CommitReply {
  agent: string;
  /** The subset of `changed` that was deleted. */
  deleted: string[];
  /** Not sent, because that would replace what someone else wrote. `overwrite` sends them. */
  kept: string[];
  /** Changed only in the agent. A pull fetches them. */
  behind: string[];
  /** The subset of `behind` that `prune` would delete. */
  prunable: string[];
  skipped: string[];
}

/** Runs keep writing these files, so a conflict in one must not block the rest of a push. */
const isWrittenByRuns = ({ path, run_id, author }: Difference): boolean =>
  !isConfiguration(path) && (path.startsWith("memory/") || run_id !== null || author?.startsWith("email:") === true);

/** Commits the folder's changes. Leaves unchanged the files that were written by anything but a push. */
export async function pushFolder(options: PushOptions): Promise<PushResult> {
  const { client, agent, dir, base, message, dryRun, prune, overwrite, onProgress } = options;
  const { files, head, skipped, differences, unconfirmed } = await compareFolder(options);

  function classify(difference: Difference): "sent" | "conflict" | "kept" | "behind" {
    const { path, changed_in, prunable } = difference;
    switch (changed_in) {
      case "folder":
      case "either":
        return "sent";
      case "both":
        if (overwrite) return "sent";
        return isWrittenByRuns(difference) ? "kept" : "conflict";
      case "agent":
        if (files.has(path) && isConfiguration(path)) return overwrite ? "sent" : "kept";
        return prune && prunable ? "sent" : "behind";
    }
  }
  const groups = Object.groupBy(differences, classify);
  const pathsOf = (list: Difference[] = []) => list.map(({ path }) => path);

  if (groups.conflict) {
    const remedy =
      "Nothing was pushed. `holdfast diff` shows both sides, `holdfast pull` merges what it can, and `push --overwrite` sends the folder's copy.";
    throw conflictError(pathsOf(groups.conflict), remedy);
  }

  const outgoing = pathsOf(groups.sent).map((path) => ({ path, bytes: files.get(path) ?? null }));
  // A zip is usually an export, whose notes must survive a later push of a folder that lacks them.
  const source = isZip(dir) ? "import" : "push";
  const commit = { base_commit: head, message, source, dry_run: dryRun } as const;
  const send = () => sendCommit(outgoing, { client, agent, onProgress, options: commit });
  const reply = outgoing.length > 0 ? await send() : { id: null, changed: [], diagnostics: [] };

  if (!dryRun) for (const { path, bytes } of outgoing) base?.markSynced(path, bytes);
  if (!dryRun && source === "push" && unconfirmed.length > 0) {
    const body = { ids: unconfirmed };
    await withRetry(() => client.request("POST /v1/agents/{agent}/versions/confirm", { params: { agent }, body }));
  }
  return {
    agent,
    ...reply,
    deleted: pathsOf(groups.sent).filter((path) => !files.has(path)),
    kept: pathsOf(groups.kept),
    behind: pathsOf(groups.behind),
    prunable: pathsOf(groups.behind?.filter(({ prunable }) => prunable)),
    skipped,
  };
}
