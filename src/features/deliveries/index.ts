import type { Feature } from "../../core/index.ts";
import { intakeOf } from "./intake.ts";

/** The log of what has arrived from outside, which webhooks and email share. */
export const deliveries: Feature = {
  agentRoutes: {
    "GET /v1/agents/{agent}/deliveries": (host, { query }) => intakeOf(host).log.list(query),
    "GET /v1/agents/{agent}/deliveries/{id}": async (host, { params }) => {
      const { delivery, kept } = await intakeOf(host).log.read(params.id);
      return { ...delivery, headers: kept?.headers ?? {}, body: kept?.body ?? null };
    },
  },
  attach(host) {
    const { log } = intakeOf(host);
    return { erase: () => log.erase(), eraseRuns: (ids) => log.eraseRuns(ids) };
  },
};

export { MaxQueued } from "./config.ts";
export { boundPaths, fitInput, narrowScope } from "./fit.ts";
export { type Intake, intakeOf } from "./intake.ts";
export type { Entry, Kept } from "./log.ts";
