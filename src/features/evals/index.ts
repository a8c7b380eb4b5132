import { actorOf, authorize, type Feature } from "../../core/index.ts";
import { evaluate } from "./evaluate.ts";
import { evalMethods } from "./plan.ts";
import { recordCase } from "./record-case.ts";
import { listEvals, planOf, reportOf, saveEvalSummary } from "./report.ts";
import { evals as evalsTable } from "./schema.ts";
import { isEvalFile, readSuite } from "./suite.ts";

export const evals: Feature = {
  validateFiles(files) {
    const texts = [...files].flatMap(([path, bytes]) => (isEvalFile(path) ? [[path, bytes.toString()] as const] : []));
    return readSuite(new Map(texts)).diagnostics;
  },
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/evals": (host, { query }) => listEvals(host, query),
    "GET /v1/evals/{id}": (host, { params }) => reportOf(host.runs.find(params.id), host.agent),
    "POST /v1/runs/{id}/case": (host, { params, body, caller }) => {
      authorize(caller, { scopes: ["read"] });
      return recordCase(host, params.id, body, actorOf(caller));
    },
  },
  methods: [evalMethods],
  attach: (host) => ({
    workflows: { eval: evaluate(host) },
    pinsOf: (request) => [planOf(request)?.baseline?.pin ?? []].flat(),
    onEnded: (run) => saveEvalSummary(host, run),
    erase: () => host.db.delete(evalsTable).run(),
  }),
};
