import { RpcTarget } from "cloudflare:workers";
import type { Resolution } from "../../contract/runs.ts";
import { proposalIdOf } from "../../core/files/proposals/proposals.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { awaitRun } from "../../core/runs/steps/follow.ts";
import { stepsOf } from "../../core/runs/steps/steps.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { closeNotes } from "./notes.ts";
import { acceptance, resolveRun } from "./resolve.ts";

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

export function wireReview({ runtime }: Kit): { extension: AgentHooks; rpc: ReviewRpc } {
  const hook: AgentHooks = {
    onEnded: (run) => closeNotes(runtime, run),
    sequelsOf: ({ steps }) => stepsOf(steps, "review.resolved").map(({ run }) => run),
    eraseRuns(runIds) {
      for (const id of runIds) runtime.proposals.eraseUnapplied(proposalIdOf(id));
    },
    workflows: { accept: acceptance(runtime) },
  };
  return { extension: hook, rpc: new ReviewRpc(runtime) };
}
