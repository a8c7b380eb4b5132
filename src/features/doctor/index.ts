import type { Feature } from "../../core/index.ts";
import { checkAgent, doctorMethods } from "./agent.ts";
import { doctorReportOf } from "./finding.ts";

export const doctor: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/doctor": async (host, { query }) => doctorReportOf(await checkAgent(host, query.skip)),
  },
  methods: [doctorMethods],
};

export { doctorMethods } from "./agent.ts";
export { doctorReportOf } from "./finding.ts";
