import { RpcTarget } from "cloudflare:workers";
import type { PageQuery } from "../../contract/fields.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import type { Ingested } from "../documents/ingest.ts";
import { deleteDocument, listDocuments, storeDocument } from "../documents/store.ts";
import { distillSkill } from "./draft-skill.ts";
import { dream } from "./dream/dream.ts";
import { planDistillation } from "./material.ts";
import { eraseReaders } from "./quotes.ts";
import { quotedRuns, skillUses } from "./schema.ts";
import { countUses, listSkills } from "./skills.ts";
import type { Distillation } from "./tasks.ts";
import { distillWiki } from "./wiki.ts";

export class LearningRpc extends RpcTarget {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    super();
    this.#runtime = runtime;
  }

  listSkills(query: PageQuery) {
    return listSkills(this.#runtime, query);
  }

  webHosts() {
    return this.#runtime.files.spec.web_hosts;
  }

  listDocuments(query: PageQuery) {
    return listDocuments(this.#runtime, query);
  }

  storeDocument(ingested: Ingested, options: { author: string; replace?: boolean }) {
    return storeDocument(this.#runtime, ingested, options);
  }

  deleteDocument(name: string, author: string) {
    return deleteDocument(this.#runtime, name, author);
  }

  /** So that a mistake is a refusal, and not a failed run with its alert. */
  async checkDistillation(params: Distillation): Promise<void> {
    await planDistillation(this.#runtime, params);
  }
}

export function wireLearning({ runtime }: Kit): { extension: AgentHooks; rpc: LearningRpc } {
  const hook: AgentHooks = {
    workflows: { dream: dream(runtime), distill_wiki: distillWiki(runtime), distill_skill: distillSkill(runtime) },
    onEnded: (run) => countUses(runtime, run),
    eraseRuns: (ids) => eraseReaders(runtime, ids),
    erase() {
      for (const table of [skillUses, quotedRuns]) runtime.db.delete(table).run();
    },
  };
  return { extension: hook, rpc: new LearningRpc(runtime) };
}
