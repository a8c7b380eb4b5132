import { actorOf, type RouteHandlers } from "../../core/index.ts";
import { ingest } from "./ingest.ts";
import { documentMethods } from "./store.ts";

export const routes: RouteHandlers = {
  // A document is fetched and read in the Worker, where it holds up no agent.
  "POST /v1/agents/{agent}/documents": async ({ platform, params: { agent }, body, caller, req }) => {
    const hosts = await documentMethods(platform, agent).webHosts();
    const ingested = await ingest(body, { hosts, fetch: platform.fetch, signal: req.raw.signal });
    return documentMethods(platform, agent).store(ingested, { author: actorOf(caller), replace: body.replace });
  },
};
