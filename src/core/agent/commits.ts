import { isSource } from "../../config/paths.ts";
import type { Caller } from "../../contract/access.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type {
  CommitSelection,
  NewProposal,
  ProposalOutcome,
  ProposalSummary,
  Selection,
} from "../../contract/proposals.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { committerOf } from "../auth/callers.ts";
import { type Changes, toChanges } from "../files/changes.ts";
import type { FileStore } from "../files/file-store.ts";
import { commitProposal, selectChanges, type Verb } from "../files/proposals/decide.ts";
import type { Proposals } from "../files/proposals/proposals.ts";
import type { CommitOptions } from "../files/writes.ts";
import { modelChecker } from "../runs/model-call/connection.ts";
import type { CommitRights } from "../runs/pins.ts";
import { recheckBudget } from "../runs/receive.ts";
import type { Runtime } from "../runs/runtime.ts";

export type OwnerCommit = Pick<
  CommitOptions,
  "author" | "message" | "source" | "baseCommit" | "dryRun" | "mayNameSecrets" | "confinedTo"
>;

/** A commit by an API caller. Its caps are in force by the time it returns. */
export function commitFiles(
  runtime: Runtime,
  changes: Changes | (() => Promise<Changes>),
  options: OwnerCommit & Pick<CommitOptions, "runId" | "also">,
): Promise<CommitReply> {
  return ownerCommit(runtime, options, (checked) => runtime.files.commit(changes, checked));
}

export async function ownerCommit(
  runtime: Runtime,
  options: CommitOptions,
  commit: (options: CommitOptions) => Promise<CommitReply>,
): Promise<CommitReply> {
  const { fleet, log } = runtime;
  if (!runtime.files.exists) await runtime.peers.checkRoomForAgent();
  const reply = await commit({ ...options, checkModel: await modelChecker(runtime) });
  if (options.dryRun || !reply.changed.some(isSource)) return reply;

  await fleet.flush();
  for (const id of log.unfinished.keys()) recheckBudget(runtime, id);
  runtime.scheduleWork();
  return reply;
}

export async function restoreVersion(
  runtime: Runtime,
  id: string,
  options: Omit<OwnerCommit, "message">,
): Promise<CommitReply> {
  const { path, bytes } = await runtime.files.readVersion(id);
  if (runtime.files.findVersion(id).redacted)
    throw new HoldfastError("conflict", "That version has been redacted, so its bytes are gone. Restore another.");
  return commitFiles(runtime, new Map([[path, bytes]]), { ...options, message: `Restore ${path} to version ${id}` });
}

export async function readFile(files: FileStore, path: string, version: string | undefined): Promise<Uint8Array> {
  const found = version === undefined ? { path, bytes: await files.read(path) } : await files.readVersion(version);
  if (found.bytes && found.path === path) return found.bytes;
  const what = version === undefined ? `no file ${path}` : `no content of ${path} at that version`;
  throw new HoldfastError(
    "not_found",
    `The agent has ${what}. Its \`files\` and \`versions\` routes list what there is.`,
  );
}

export const ownerCommitOf = (
  caller: Caller,
  body: Pick<CommitOptions, "source"> & { message?: string; base_commit?: string; dry_run?: boolean },
): OwnerCommit => ({
  ...committerOf(caller),
  message: body.message ?? "",
  source: body.source,
  baseCommit: body.base_commit,
  dryRun: body.dry_run,
});

export function createProposal(
  { proposals, files, agent }: Pick<Runtime, "agent" | "files" | "proposals">,
  { changes, ...text }: NewProposal,
  author: string,
): ProposalSummary {
  const all = toChanges(Object.fromEntries(changes.flatMap((change) => Object.entries(change.files))));
  // Reports a mistake to the author now, and not only to whoever applies the proposal.
  if ([...all.keys()].some(isSource)) files.compile(all);
  const id = ownedId(agent, randomId());
  proposals.propose({ ...text, id, kind: "manual", author }, changes);
  return proposals.summary(id);
}

/** Commits with the decider's rights, so a proposal can do nothing that their token could not. */
export function decideProposal(
  runtime: Runtime,
  id: string,
  choice: CommitSelection & { verb: Verb },
  decider: CommitRights & { author: string },
): Promise<ProposalOutcome> {
  const { runId } = findFinishedProposal(runtime.proposals, id);
  const committer = { ...decider, runId: (choice.verb === "apply" && runId) || undefined };
  return commitProposal(runtime.proposals, id, {
    ...choice,
    commit: (edit, options) => commitFiles(runtime, edit, { ...committer, ...options }),
  });
}

export function discardProposal(proposals: Proposals, id: string, selection: Selection): ProposalSummary {
  findFinishedProposal(proposals, id);
  proposals.discard(id, selectChanges(proposals, id, "discard", selection));
  return proposals.summary(id);
}

function findFinishedProposal(proposals: Proposals, id: string) {
  const proposal = proposals.get(id);
  if (proposal.status !== "held") return proposal;
  throw new HoldfastError(
    "conflict",
    `Run ${proposal.runId} is still adding to this proposal. Wait for its end, or cancel it.`,
  );
}
