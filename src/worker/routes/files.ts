import { agentOf, asDownload, checkPath, ownerCommitOf, type RouteHandlers, toChanges } from "../../core/index.ts";

export const fileRoutes: RouteHandlers = {
  "POST /v1/agents/{agent}/commits": async ({ platform, params: { agent }, body, caller }) => {
    const commit = await agentOf(platform, agent).commit(agent, toChanges(body.files), ownerCommitOf(caller, body));
    return body.dry_run ? Response.json(commit) : commit;
  },

  "GET /v1/agents/{agent}/files/{path}": async ({ platform, params: { agent, path }, query }) => {
    checkPath(path);
    return asDownload(await agentOf(platform, agent).readFile(path, query.version), "application/octet-stream");
  },
};
