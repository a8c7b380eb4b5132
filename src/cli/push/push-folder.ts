import { isConfiguration } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import type { Difference } from "../../contract/folders.ts";
import { isZip } from "./read-zip.ts";
import { type OnProgress, patiently, type Sending, sendCommit } from "./send.ts";
import { conflictError, type Pair, survey } from "./survey.ts";

export interface PushOptions extends Pair {
  message?: string;
  dryRun?: boolean;
  /** Also delete the configuration that the folder lacks and may once have had. */
  prune?: boolean;
  /** Send the folder's copy of a file in conflict, and of configuration that was changed in the agent. */
  overwrite?: boolean;
  onProgress?: OnProgress;
}

export interface Pushed extends CommitReply {
  agent: string;
  /** The part of `changed` that is gone. */
  deleted: string[];
  /** Not sent, because that would replace what someone else wrote. `overwrite` sends them. */
  kept: string[];
  /** Changed in the agent and not in the folder. A pull brings them. */
  behind: string[];
  /** The part of `behind` that `prune` would delete. */
  prunable: string[];
  skipped: string[];
}

/** Runs go on writing these, so a conflict in one must not hold up the rest of a push. */
const isRemembered = ({ path, run_id, author }: Difference): boolean =>
  !isConfiguration(path) && (path.startsWith("memory/") || run_id !== null || author?.startsWith("email:") === true);

/** Commits what the folder has changed, and leaves alone what anyone but a push has written. */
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
      "Nothing was pushed. `holdfast diff` shows both, `holdfast pull` merges what it can, and `push --overwrite` sends the folder's.";
    throw conflictError(pathsOf(byFate.conflict), remedy);
  }

  const outgoing = pathsOf(byFate.sent).map((path) => ({ path, bytes: files.get(path) ?? null }));
  // A zip is usually an export, whose notes must outlive a later push of a folder that lacks them.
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
