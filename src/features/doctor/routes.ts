import pMap from "p-map";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { fleetOf, type RouteHandlers } from "../../core/index.ts";
import { doctorMethods } from "./agent.ts";
import { checkDeployment } from "./deployment.ts";
import { doctorReportOf, runChecks } from "./finding.ts";

const AGENTS_PER_PAGE = 25;

export const routes: RouteHandlers = {
  "GET /v1/doctor": async ({ platform, query: { skip, limit, cursor } }) => {
    const deploymentFindings = cursor === undefined ? await checkDeployment(platform) : [];
    const page = { limit: Math.min(limit, AGENTS_PER_PAGE), cursor };
    // Without `Fleet` there is no list of agents, and the findings so far say why.
    const agents = await (async () => fleetOf(platform).listAgents(page, null))().catch((error: unknown) => {
      if (doctorReportOf(deploymentFindings).status !== "fail") throw error;
    });
    const checkOne = ({ name }: { name: string }) =>
      doctorMethods(platform, name)
        .examine(skip)
        .catch((error: unknown) => runChecks(name, { agent: () => Promise.reject(error) }));
    const agentFindings = await pMap(agents?.items ?? [], checkOne, CONNECTION_LIMIT);
    return doctorReportOf([...deploymentFindings, ...agentFindings.flat()], agents?.next_cursor);
  },
};
