import type { Feature } from "../../core/index.ts";
import { eraseDeliveriesOfRuns, listDeliveries, readDelivery } from "./log.ts";
import { deliveries as deliveriesTable } from "./schema.ts";

/** The log of incoming deliveries, which webhooks and email share. */
export const deliveries: Feature = {
  agentRoutes: {
    "GET /v1/agents/{agent}/deliveries": (host, { query }) => listDeliveries(host.db, query),
    "GET /v1/agents/{agent}/deliveries/{id}": async (host, { params }) => {
      const { delivery, kept } = await readDelivery(host, params.id);
      return { ...delivery, headers: kept?.headers ?? {}, body: kept?.body ?? null };
    },
  },
  attach: (host) => ({
    // The bodies in R2 are deleted with the rest of the agent's blobs.
    erase: () => host.db.delete(deliveriesTable).run(),
    eraseRuns: (ids) => eraseDeliveriesOfRuns(host, ids),
  }),
};

export { boundPaths, fitInput, narrowScope } from "./fit.ts";
export { checkMaxQueued, findDeliveryRun, MaxQueued, startDeliveryRun } from "./intake.ts";
export { type DeliveryEntry, logDelivery, readDelivery, type StoredRequest } from "./log.ts";
