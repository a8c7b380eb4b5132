import type { AgentHooks } from "../../core/hooks.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { Pruner } from "./pruner.ts";

export function wireRetention({ ctx, runtime }: Kit): { extension: AgentHooks; pruner: Pruner } {
  const pruner = new Pruner(runtime, ctx.storage.kv);
  const hook: AgentHooks = {
    hasPrunedRequests: (run) => pruner.hasPrunedRequests(run),
    eraseRuns: () => pruner.afterErasingRuns(),
    erase: () => pruner.erase(),
  };
  return { extension: hook, pruner };
}
