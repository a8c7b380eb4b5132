import { isConfiguration } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import type { Difference } from "../../contract/folders.ts";
import { isZip } from "./read-zip.ts";
import { type OnProgress, patiently, type Sending, sendCommit } from "./send.ts";
import { conflictError, type Pair, survey } from "./survey.ts";

export interface PushOptions extends Pair {
  message?: string;
  dryRun?: boolean;
  /** Also delete configuration files that may have been removed from the folder. */
  prune?: boolean;
  /** Send the folder's copy of a file in conflict, and of configuration that was changed in the agent. */
  overwrite?: boolean;
  onProgress?: OnProgress;
}

export interface Pushed extends CommitReply {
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
const isRemembered = ({ path, run_id, author }: Difference): boolean =>
  !isConfiguration(path) && (path.startsWith("memory/") || run_id !== null || author?.startsWith("email:") === true);

/** Commits the folder's changes. Leaves unchanged the files that were written by anything but a push. */
export async function pushFolder(options: PushOptions): Promise<Pushed> {
  const { client, agent, dir, base, message, dryRun, prune, overwrite, onProgress } = options;
  const { files, head, skipped, differences, unconfirmed } = await survey(options);

  function fateOf(difference: Difference): "sent" | "conflict" | "kept" | "behind" {
    const { path, changed_in, prunable } = difference;
    switch (changed_in) {
      case "folder":
      case "either":
        return "sent";
      case "both":
        if (overwrite) return "sent";
        return isRemembered(difference) ? "kept" : "conflict";
      case "agent":
        if (files.has(path) && isConfiguration(path)) return overwrite ? "sent" : "kept";
        return prune && prunable ? "sent" : "behind";
    }
  }
  const byFate = Object.groupBy(differences, fateOf);
  const pathsOf = (some: Difference[] = []) => some.map(({ path }) => path);

  if (byFate.conflict) {
    const remedy =
      "Nothing was pushed. `holdfast diff` shows both sides, `holdfast pull` merges what it can, and `push --overwrite` sends the folder's copy.";
    throw conflictError(pathsOf(byFate.conflict), remedy);
  }

  const outgoing = pathsOf(byFate.sent).map((path) => ({ path, bytes: files.get(path) ?? null }));
  // A zip is usually an export, whose notes must survive a later push of a folder that lacks them.
  const source = isZip(dir) ? "import" : "push";
  const sending: Sending = {
    client,
    agent,
    onProgress,
    options: { base_commit: head, message, source, dry_run: dryRun },
  };
  const reply = outgoing.length > 0 ? await sendCommit(outgoing, sending) : { id: null, changed: [], diagnostics: [] };

  if (!dryRun) for (const { path, bytes } of outgoing) base?.agree(path, bytes);
  if (!dryRun && source === "push" && unconfirmed.length > 0) {
    const body = { ids: unconfirmed };
    await patiently(() => client.request("POST /v1/agents/{agent}/versions/confirm", { params: { agent }, body }));
  }
  return {
    agent,
    ...reply,
    deleted: pathsOf(byFate.sent).filter((path) => !files.has(path)),
    kept: pathsOf(byFate.kept),
    behind: pathsOf(byFate.behind),
    prunable: pathsOf(byFate.behind?.filter(({ prunable }) => prunable)),
    skipped,
  };
}
