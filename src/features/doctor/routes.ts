import pMap from "p-map";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { fleetOf, type RouteHandlers } from "../../core/index.ts";
import { doctorMethods } from "./agent.ts";
import { examineDeployment } from "./deployment.ts";
import { examine, reportOf } from "./finding.ts";

const AGENTS_A_PAGE = 25;

export const routes: RouteHandlers = {
  "GET /v1/doctor": async ({ platform, query: { skip, limit, cursor } }) => {
    const own = cursor === undefined ? await examineDeployment(platform) : [];
    const page = { limit: Math.min(limit, AGENTS_A_PAGE), cursor };
    // Without `Fleet` there is no list of agents, and the findings so far say why.
    const agents = await (async () => fleetOf(platform).listAgents(page, null))().catch((error: unknown) => {
      if (reportOf(own).status !== "fail") throw error;
    });
    const examineOne = ({ name }: { name: string }) =>
      doctorMethods(platform, name)
        .examine(skip)
        .catch((error: unknown) => examine(name, { agent: () => Promise.reject(error) }));
    const theirs = await pMap(agents?.items ?? [], examineOne, CONNECTION_LIMIT);
    return reportOf([...own, ...theirs.flat()], agents?.next_cursor);
  },
};
