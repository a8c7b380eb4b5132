import { RpcTarget } from "cloudflare:workers";
import type { Resolution } from "../../contract/runs.ts";
import type { Extension } from "../../runs/extension.ts";
import { awaitRun } from "../../runs/follow.ts";
import { closeNotes } from "../../runs/review/notes.ts";
import { acceptance, resolveRun } from "../../runs/review/resolve.ts";
import type { Runtime } from "../../runs/runtime.ts";
import { stepsOf } from "../../runs/steps.ts";
import { proposalIdOf } from "../../vault/proposals/proposals.ts";
import type { Kit } from "./kit.ts";

export class ReviewRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  resolve(id: string, resolution: Resolution, actor: string, key?: string) {
    const next = resolveRun(this.#runtime, id, resolution, actor, key);
    return awaitRun(this.#runtime, next, { waitS: resolution.wait_s, notForPeople: true });
  }
}

export function wireReview({ runtime }: Kit): { extension: Extension; rpc: ReviewRpc } {
  const extension: Extension = {
    onEnded: (run) => closeNotes(runtime, run),
    sequelsOf: ({ steps }) => stepsOf(steps, "review.resolved").map(({ run }) => run),
    eraseRuns(runIds) {
      for (const id of runIds) runtime.proposals.eraseUnapplied(proposalIdOf(id));
    },
    procedures: { accept: acceptance(runtime) },
  };
  return { extension, rpc: new ReviewRpc(runtime) };
}
