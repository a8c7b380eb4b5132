import pMap from "p-map";
import type { Finding } from "../../contract/doctor.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { agentOf, type Env, fleetOf, ledgerOf, notifierOf, secretsOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { examineDeployment } from "../doctor/deployment.ts";
import { examine, reportOf } from "../doctor/finding.ts";

const AGENTS_A_PAGE = 25;

export function doctorRoutes(app: App): void {
  route(app, "GET /v1/doctor", async ({ env, query: { skip, limit, cursor } }) => {
    const own = cursor === undefined ? await examineOwn(env) : [];
    const page = { limit: Math.min(limit, AGENTS_A_PAGE), cursor };
    // Without `Fleet` there is no list of agents, and the findings so far say why.
    const agents = await (async () => fleetOf(env).listAgents(page, null))().catch((error: unknown) => {
      if (reportOf(own).status !== "fail") throw error;
    });
    const examineOne = ({ name }: { name: string }) =>
      agentOf(env, name)
        .doctor.examine(skip)
        .catch((error: unknown) => examine(name, { agent: () => Promise.reject(error) }));
    const theirs = await pMap(agents?.items ?? [], examineOne, CONNECTION_LIMIT);
    return reportOf([...own, ...theirs.flat()], agents?.next_cursor);
  });

  route(app, "GET /v1/agents/{agent}/doctor", async ({ env, params, query }) =>
    reportOf(await agentOf(env, params.agent).doctor.examine(query.skip)),
  );
}

function examineOwn(env: Env): Promise<Finding[]> {
  const { LEDGER, BLOBS, JOBS, AGENTS, FLEET, HELPERS, RUNNERS, NOTIFIER, FEED, TEAMS } = env;
  return examineDeployment({
    bindings: { LEDGER, BLOBS, JOBS, AGENTS, FLEET, HELPERS, RUNNERS, NOTIFIER, FEED, TEAMS },
    bucket: BLOBS,
    ledger: ledgerOf(env),
    secrets: secretsOf(env),
    hasSecretKey: Boolean(env.HOLDFAST_SECRET_KEY),
    fleet: (async () => fleetOf(env).health())(),
    findFailing: (destinations) => notifierOf(env).failing(destinations),
    now: Date.now(),
  });
}
