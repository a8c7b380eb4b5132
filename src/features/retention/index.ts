import type { Feature } from "../../core/index.ts";
import { Pruner } from "./pruner.ts";

export const retention: Feature = {
  attach(host) {
    const pruner = new Pruner(host, host.kv);
    return {
      onSweep({ retention }) {
        if (Object.values(retention).some((days) => days !== null)) pruner.prune(retention);
      },
      hasPrunedRequests: (run) => pruner.hasPrunedRequests(run),
      eraseRuns: () => pruner.afterErasingRuns(),
      erase: () => pruner.erase(),
    };
  },
};
