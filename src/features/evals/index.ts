import { RpcTarget } from "cloudflare:workers";
import type { CaseRequest, EvalRequest } from "../../contract/evals.ts";
import type { PageQuery } from "../../contract/fields.ts";
import { findCommit } from "../../core/files/snapshot.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import { checkPin } from "../../core/runs/pins.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { findRun } from "../../core/runs/steps/follow.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { evaluate } from "./evaluate.ts";
import { type Asker, planEval } from "./plan.ts";
import { recordCase } from "./record-case.ts";
import { closeEval, listEvals, planOf, reportOf } from "./report.ts";
import { evals } from "./schema.ts";

export class EvalsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  /** The id of this commit, if the asker may pin a run to it. */
  async pin(commit: string, by: Asker) {
    const { id } = findCommit(this.#runtime.files, commit);
    await checkPin(this.#runtime, id, by);
    return id;
  }

  plan(request: EvalRequest, by: Asker) {
    return planEval(this.#runtime, request, by);
  }

  read(id: string) {
    return reportOf(findRun(this.#runtime, id), this.#runtime.agent);
  }

  list(query: PageQuery) {
    return listEvals(this.#runtime, query);
  }

  recordCase(id: string, request: CaseRequest, author: string) {
    return recordCase(this.#runtime, id, request, author);
  }
}

export function wireEvals({ runtime }: Kit): { extension: AgentHooks; rpc: EvalsRpc } {
  const hook: AgentHooks = {
    workflows: { eval: evaluate(runtime) },
    pinsOf: (request) => [planOf(request)?.baseline?.pin ?? []].flat(),
    onEnded: (run) => closeEval(runtime, run),
    erase: () => runtime.db.delete(evals).run(),
  };
  return { extension: hook, rpc: new EvalsRpc(runtime) };
}
