import { HoldfastError } from "../../contract/errors.ts";
import type { UndoRequest, VersionDiff } from "../../contract/memory.ts";
import {
  type AgentHost,
  agentMethods,
  type CommitRow,
  childrenStartedBy,
  diffableText,
  type FileStore,
  planUndo,
  unifiedDiff,
} from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import { journalOf } from "./journal.ts";

export async function diffVersion(
  { files }: Pick<AgentHost, "files">,
  id: string,
  fromId: string | undefined,
): Promise<VersionDiff> {
  const to = files.findVersion(id);
  const from = fromId === undefined ? files.tree.versionBefore(to) : files.findVersion(fromId);
  const before = from ? diffableText((await files.readVersion(from.id)).bytes) : "";
  const after = diffableText((await files.readVersion(id)).bytes);
  const diff = before === undefined || after === undefined ? null : unifiedDiff(to.path, before, after);
  return { path: to.path, from: from?.id ?? null, to: id, diff };
}

/** The runs that a run has started, in any agent. Only a run that has ended can be undone. */
function runsBelow(host: Pick<AgentHost, "runs">, id: string): string[] {
  const run = host.runs.find(id);
  if (run.record.endedAt === null)
    throw new HoldfastError("conflict", `The run ${id} has not ended, and may write more. Wait for it, or cancel it.`);
  return childrenStartedBy(run).map((child) => child.id);
}

interface Undo extends UndoRequest {
  /** The root of the run tree. */
  runId: string;
  /** This agent's runs in that tree. */
  runs: string[];
  author: string;
}

/** One agent's part of an undo. */
interface UndoOutcome {
  id: string | null;
  changed: string[];
  kept: string[];
  /** If true, `id` is the commit of the earlier undo. */
  alreadyUndone: boolean;
}

/** Reverts in one commit the writes of these runs that are not yet reverted. Undefined if they wrote nothing. */
async function undoRuns(host: AgentHost, undo: Undo): Promise<UndoOutcome | undefined> {
  await journalOf(host).flush();
  const { files, proposals } = host;
  const { runId, runs, author, dry_run: dryRun, force } = undo;
  const progress = runs.map((id) => progressOf(host, id));
  const commits = progress.flatMap(({ remaining }) => remaining);
  if (commits.length === 0) {
    const earlier = progress.find(({ undoneBy }) => undoneBy)?.undoneBy;
    return earlier && { id: earlier.id, changed: [], kept: [], alreadyUndone: true };
  }

  let kept: string[] = [];
  const edit = async () => {
    const plan = await planUndo(files, commits, { force });
    kept = plan.kept;
    return plan.changes;
  };
  const also = () => {
    for (const id of runs) proposals.markUndone(id, kept);
  };
  const key = undoKey(runId, undosOf(files, runId).length);
  const { id, changed } = await files.commit(edit, { author, message: `Undo the run ${runId}`, key, dryRun, also });
  return { id, changed, kept, alreadyUndone: false };
}

/** An undo of a run or of an ancestor reverts the run's commits. Applying its proposal again adds new ones. */
function progressOf(
  { files, runs }: Pick<AgentHost, "files" | "runs">,
  id: string,
): { remaining: CommitRow[]; undoneBy?: CommitRow } {
  const commits = files.tree.commitsOfRun(id);
  if (commits.length === 0) return { remaining: [] };
  const above = runs.get(id)?.request.ancestors.map(({ run }) => run) ?? [];
  const [undoneBy] = [id, ...above].flatMap((run) => undosOf(files, run)).sort((a, b) => b.seq - a.seq);
  return { remaining: commits.filter(({ seq }) => seq > (undoneBy?.seq ?? 0)), undoneBy };
}

const undoKey = (runId: string, earlier: number) => (earlier === 0 ? `undo/${runId}` : `undo/${runId}/${earlier}`);

function undosOf({ tree }: FileStore, runId: string): CommitRow[] {
  const undos: CommitRow[] = [];
  for (;;) {
    const next = tree.commit(derivedId(undoKey(runId, undos.length)));
    if (!next) return undos;
    undos.push(next);
  }
}

export const memoryMethods = agentMethods("memory", { runsBelow, undo: undoRuns });
