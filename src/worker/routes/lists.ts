import { agentOf, asDownload, type ExportPage, fleetOf, listApprovals, type RouteHandlers } from "../../core/index.ts";
import { streamOf } from "../../storage/streams.ts";

const EXPORT_TYPES = { jsonl: "application/jsonl; charset=utf-8", markdown: "text/markdown; charset=utf-8" };

export const listRoutes: RouteHandlers = {
  "GET /v1/agents": ({ platform, query, caller }) => fleetOf(platform).listAgents(query, caller.agents),
  "GET /v1/approvals": ({ platform, query, caller }) => listApprovals(platform.ledger, query, caller.agents),

  "GET /v1/agents/{agent}/sessions/{session}/export": async ({ platform, params, query: { format } }) => {
    const read = (after: number): Promise<ExportPage> =>
      agentOf(platform, params.agent).exportSession(params.session, { format, after });
    // The first page is read before the reply begins, so that a missing session is a 404.
    const first = await read(0);
    async function* texts() {
      for (let page = first; page.next !== undefined; page = await read(page.next)) yield Buffer.from(page.text);
    }
    return asDownload(streamOf(texts()), EXPORT_TYPES[format]);
  },
};
