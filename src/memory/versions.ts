import { HoldfastError } from "../contract/errors.ts";
import type { UndoRequest, VersionDiff } from "../contract/memory.ts";
import { auditEntry } from "../ledger/entries.ts";
import { childrenMadeBy } from "../runs/children.ts";
import { findRun } from "../runs/follow.ts";
import type { Runtime } from "../runs/runtime.ts";
import { comparable, unifiedDiff } from "../vault/diff.ts";
import { planUndo } from "../vault/undo.ts";

export async function diffVersion({ vault }: Runtime, id: string, fromId: string | undefined): Promise<VersionDiff> {
  const to = vault.findVersion(id);
  const from = fromId === undefined ? vault.tree.versionBefore(to) : vault.findVersion(fromId);
  const before = from ? comparable((await vault.readVersion(from.id)).bytes) : "";
  const after = comparable((await vault.readVersion(id)).bytes);
  const diff = before === undefined || after === undefined ? null : unifiedDiff(to.path, before, after);
  return { path: to.path, from: from?.id ?? null, to: id, diff };
}

export function redactVersion(
  { agent, vault, proposals, ledger, now }: Runtime,
  id: string,
  actor: string,
): Promise<string[]> {
  return vault.redact(id, (versions) => {
    proposals.discardMadeFrom(versions);
    ledger.add(auditEntry({ actor, action: "version.redacted", agent, details: { versions } }, now()));
  });
}

/** The runs that a run has started, in any agent. Only a run that has ended can be undone. */
export function runsBelow(runtime: Runtime, id: string): string[] {
  const run = findRun(runtime, id);
  if (run.head.endedAt === null)
    throw new HoldfastError("conflict", `The run ${id} has not ended, and may write more. Wait for it, or cancel it.`);
  return childrenMadeBy(run).map((child) => child.id);
}

export interface Undo extends UndoRequest {
  /** The run at the top. */
  runId: string;
  /** This agent's part of its tree. */
  runs: string[];
  author: string;
}

/** One commit, made once, that takes back what these runs wrote. Undefined if they wrote nothing. */
export async function undoRuns({ vault }: Runtime, { runId, runs, author, dry_run: dryRun, force }: Undo) {
  const key = `undo/${runId}`;
  const commits = runs.flatMap((id) => vault.tree.commitsOfRun(id));
  if (commits.length === 0) return undefined;
  const edit = () => planUndo(vault, commits, { force });
  const { id, changed } = await vault.commit(edit, { author, message: `Undo the run ${runId}`, key, dryRun });
  return { id, changed };
}
