import { RpcTarget } from "cloudflare:workers";
import type { CaseRequest, EvalRequest } from "../../contract/evals.ts";
import type { PageQuery } from "../../contract/fields.ts";
import { evaluate } from "../../evals/evaluate.ts";
import { type Asker, planEval } from "../../evals/plan.ts";
import { recordCase } from "../../evals/record-case.ts";
import { closeEval, listEvals, planOf, reportOf } from "../../evals/report.ts";
import { evals } from "../../evals/schema.ts";
import type { Extension } from "../../runs/extension.ts";
import { findRun } from "../../runs/follow.ts";
import { checkPin } from "../../runs/pins.ts";
import type { Runtime } from "../../runs/runtime.ts";
import { findCommit } from "../../vault/snapshot.ts";
import type { Kit } from "./kit.ts";

export class EvalsRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  /** The id of this commit, if the asker may pin a run to it. */
  async pin(commit: string, by: Asker) {
    const { id } = findCommit(this.#runtime.vault, commit);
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

export function wireEvals({ runtime }: Kit): { extension: Extension; rpc: EvalsRpc } {
  const extension: Extension = {
    procedures: { eval: evaluate(runtime) },
    pinsOf: (order) => [planOf(order)?.baseline?.pin ?? []].flat(),
    onEnded: (run) => closeEval(runtime, run),
    erase: () => runtime.db.delete(evals).run(),
  };
  return { extension, rpc: new EvalsRpc(runtime) };
}
