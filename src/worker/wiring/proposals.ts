import { RpcTarget } from "cloudflare:workers";
import type { CommitSelection, NewProposal, ProposalQuery, Selection } from "../../contract/proposals.ts";
import { createProposal, type Decider, decideProposal, discardProposal } from "../../core/agent/proposals.ts";
import type { Verb } from "../../core/files/proposals/decide.ts";
import { viewProposal } from "../../core/files/proposals/view.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Kit } from "./kit.ts";

export class ProposalsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  list(query: ProposalQuery) {
    return this.#runtime.proposals.list(query);
  }

  create(proposal: NewProposal, author: string) {
    return createProposal(this.#runtime, proposal, author);
  }

  read(id: string) {
    return viewProposal(this.#runtime.proposals, id);
  }

  decide(id: string, choice: CommitSelection & { verb: Verb }, decider: Decider) {
    return decideProposal(this.#runtime, id, choice, decider);
  }

  discard(id: string, selection: Selection) {
    return discardProposal(this.#runtime, id, selection);
  }
}

export function wireProposals({ runtime }: Kit): { extension: AgentHooks; rpc: ProposalsRpc } {
  return { extension: { erase: () => runtime.proposals.erase() }, rpc: new ProposalsRpc(runtime) };
}
