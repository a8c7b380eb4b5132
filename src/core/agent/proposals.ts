import { isSource } from "../../config/paths.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type {
  CommitSelection,
  NewProposal,
  ProposalOutcome,
  ProposalSummary,
  Selection,
} from "../../contract/proposals.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { toChanges } from "../files/changes.ts";
import { commitProposal, select, type Verb } from "../files/proposals/decide.ts";
import type { Runtime } from "../runs/runtime.ts";
import { commitFiles, type OwnerCommit } from "./commits.ts";

export type Decider = Pick<OwnerCommit, "author" | "mayNameSecrets" | "confinedTo">;

export function createProposal(
  { proposals, files: vault, agent }: Pick<Runtime, "agent" | "files" | "proposals">,
  { changes, ...text }: NewProposal,
  author: string,
): ProposalSummary {
  const all = toChanges(Object.fromEntries(changes.flatMap(({ files }) => Object.entries(files))));
  // Reports a mistake to the author now, and not only to whoever applies the proposal.
  if ([...all.keys()].some(isSource)) vault.compile(all);
  const id = ownedId(agent, randomId());
  proposals.propose({ ...text, id, kind: "manual", author }, changes);
  return proposals.summary(id);
}

/** Commits with the decider's rights, so a proposal can do nothing that their token could not. */
export function decideProposal(
  runtime: Runtime,
  id: string,
  choice: CommitSelection & { verb: Verb },
  decider: Decider,
): Promise<ProposalOutcome> {
  const { runId } = released(runtime, id);
  const by = { ...decider, runId: (choice.verb === "apply" && runId) || undefined };
  return commitProposal(runtime.proposals, id, {
    ...choice,
    commit: (edit, options) => commitFiles(runtime, edit, { ...by, ...options }),
  });
}

export function discardProposal(
  runtime: Pick<Runtime, "proposals">,
  id: string,
  selection: Selection,
): ProposalSummary {
  const { proposals } = runtime;
  released(runtime, id);
  proposals.discard(id, select(proposals, id, "discard", selection));
  return proposals.summary(id);
}

function released({ proposals }: Pick<Runtime, "proposals">, id: string) {
  const proposal = proposals.get(id);
  if (proposal.status !== "held") return proposal;
  throw new HoldfastError(
    "conflict",
    `Run ${proposal.runId} is still adding to this proposal. Wait for its end, or cancel it.`,
  );
}
