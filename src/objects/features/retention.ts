import { Pruner } from "../../retention/pruner.ts";
import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export function wireRetention({ ctx, runtime }: Kit): { extension: Extension; pruner: Pruner } {
  const pruner = new Pruner(runtime, ctx.storage.kv);
  const extension: Extension = {
    hasPrunedRequests: (run) => pruner.hasPrunedRequests(run),
    eraseRuns: () => pruner.afterErasingRuns(),
    erase: () => pruner.erase(),
  };
  return { extension, pruner };
}
