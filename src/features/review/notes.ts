import { INDEX_PATH } from "../../config/index-format.ts";
import { privatePath } from "../../config/paths.ts";
import { isHoldfastError } from "../../contract/errors.ts";
import {
  type AgentHost,
  commitProposal,
  holdWrite,
  type ProposalHeader,
  proposalIdOf,
  type RunState,
  type StagedNotes,
  setupOf,
  type WorkflowContext,
} from "../../core/index.ts";

// A reviewed run's notes stay a proposal until it passes, so that rejected work does not reach memory.

const headingOf = (agent: string, runId: string): ProposalHeader => ({
  id: proposalIdOf(runId),
  kind: "review",
  title: "Notes of a reviewed run",
  author: `agent:${agent}`,
  runId,
});

const holdsNotes = ({ steps }: RunState) => setupOf(steps)?.holdsNotes === true;

/** Undefined for a run whose notes are written at once. A sub-agent's notes are held with its parent's. */
export function stagedNotesOf(host: AgentHost, run: RunState, signal?: AbortSignal): StagedNotes | undefined {
  const { proposals, runs } = host;
  const { task, ancestors, privateTo = null } = run.request;
  const isSubagent = task.kind === "conversation" && task.subagent !== undefined;
  const reviewed = isSubagent ? runs.get(ancestors[0]?.run ?? "") : run;
  if (!reviewed || !holdsNotes(reviewed)) return undefined;

  const heading = headingOf(host.agent, reviewed.record.id);
  const stored = (path: string) => privatePath(privateTo, path);
  return {
    textOf: (path) => proposals.file(heading.id, stored(path))?.text ?? undefined,
    stage(edit) {
      const folder = host.runs.files(run.request);
      const change: Parameters<typeof holdWrite>[2] = async (read) => {
        const { path, writes } = await edit(async (file) => (await read(stored(file))) ?? folder.readText(file));
        const notes = Object.entries(writes).filter(([file]) => file !== INDEX_PATH);
        const files = Object.fromEntries(notes.map(([file, text]) => [stored(file), text]));
        return { summary: `Capture ${path}`, sources: [run.record.id], files };
      };
      return holdWrite(proposals, heading, change, signal);
    },
  };
}

/** Applies the notes of a run that passed or was accepted. Idempotent. Returns a warning on a conflict. */
export async function applyNotes(host: AgentHost, runId: string, signal: AbortSignal): Promise<string | undefined> {
  const { proposals, files } = host;
  const { id, author } = headingOf(host.agent, runId);
  const pending = () => proposals.changes(id).flatMap(({ status, number }) => (status === "pending" ? number : []));
  if (pending().length === 0) return undefined;
  try {
    await commitProposal(proposals, id, {
      verb: "apply",
      changes: pending(),
      skip_conflicts: true,
      commit: (edit, options) => files.commit(edit, { ...options, author, runId, signal }),
    });
  } catch (error) {
    if (!isHoldfastError(error) || (error.code !== "conflict" && error.code !== "already_decided")) throw error;
    proposals.release(id);
  }
  if (pending().length === 0) return undefined;
  return `Another writer changed some of the same notes meanwhile, so this run's notes wait in the proposal ${id}.`;
}

export async function keepNotes(host: AgentHost, { run, signal, warn, append }: WorkflowContext): Promise<undefined> {
  const warning = await applyNotes(host, run.record.id, signal);
  if (warning) warn(warning);
  append({ kind: "notes.kept" });
}

/** Moves the held notes of a run that is sent back to the new run, whose review then decides on them. */
export function transferNotes(host: Pick<AgentHost, "agent" | "proposals">, from: string, to: string): void {
  const { proposals } = host;
  const pending = proposals.changes(proposalIdOf(from)).filter(({ status }) => status === "pending");
  for (const { summary, sources, files } of pending) {
    proposals.stage(headingOf(host.agent, to), {
      summary,
      sources,
      files: Object.fromEntries(files.map(({ path, text }) => [path, text])),
      bases: new Map(files.map(({ path, base }) => [path, base])),
    });
  }
  proposals.discard(proposalIdOf(from), pending);
}

/** Releases or discards held notes at a run's end. An escalated run's are left to the person who decides on it. */
export function closeNotes({ proposals }: Pick<AgentHost, "proposals">, run: RunState): void {
  const { id, status } = run.record;
  if (!holdsNotes(run) && run.request.follows === undefined) return;
  if (status === "escalated" || status === "succeeded") proposals.release(proposalIdOf(id));
  else proposals.discard(proposalIdOf(id));
}
