import type { Feature } from "../../core/index.ts";
import { checkAgent, doctorMethods } from "./agent.ts";
import { reportOf } from "./finding.ts";

export const doctor: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/doctor": async (host, { query }) => reportOf(await checkAgent(host, query.skip)),
  },
  methods: [doctorMethods],
};

export { doctorMethods } from "./agent.ts";
export { reportOf } from "./finding.ts";
