import {
  agentOf,
  asDownload,
  checkPath,
  type ExportPage,
  fleetOf,
  listApprovals,
  ownerCommitOf,
  type RouteHandlers,
  toChanges,
} from "../../core/index.ts";
import { streamOf } from "../../storage/streams.ts";

const EXPORT_TYPES = { jsonl: "application/jsonl; charset=utf-8", markdown: "text/markdown; charset=utf-8" };

export const agentRoutes: RouteHandlers = {
  "GET /v1/agents": ({ platform, query, caller }) => fleetOf(platform).listAgents(query, caller.agents),
  "GET /v1/approvals": ({ platform, query, caller }) => listApprovals(platform.ledger, query, caller.agents),

  "POST /v1/agents/{agent}/commits": async ({ platform, params: { agent }, body, caller }) => {
    const commit = await agentOf(platform, agent).commit(agent, toChanges(body.files), ownerCommitOf(caller, body));
    return body.dry_run ? Response.json(commit) : commit;
  },

  "GET /v1/agents/{agent}/files/{path}": async ({ platform, params: { agent, path }, query }) => {
    checkPath(path);
    return asDownload(await agentOf(platform, agent).readFile(path, query.version), "application/octet-stream");
  },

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
