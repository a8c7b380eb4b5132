import { committerOf } from "../../core/auth/callers.ts";
import { checkPath, toChanges } from "../../core/files/changes.ts";
import { agentOf } from "../env.ts";
import { type App, route } from "../http/route.ts";

/** What an agent wrote is never a page of this origin, whatever it looks like. */
export const asDownload = (bytes: Uint8Array | ReadableStream<Uint8Array>, type: string) =>
  new Response(bytes, { headers: { "content-type": type, "x-content-type-options": "nosniff" } });

export function fileRoutes(app: App): void {
  route(app, "POST /v1/agents/{agent}/commits", async ({ env, params: { agent }, body, caller }) => {
    const options = {
      ...committerOf(caller),
      message: body.message ?? "",
      source: body.source,
      baseCommit: body.base_commit,
      dryRun: body.dry_run,
    };
    const commit = await agentOf(env, agent).commit(agent, toChanges(body.files), options);
    return body.dry_run ? Response.json(commit) : commit;
  });

  route(app, "GET /v1/agents/{agent}/files", ({ env, params, query }) => agentOf(env, params.agent).listFiles(query));

  route(app, "GET /v1/agents/{agent}/files/{path}", async ({ env, params: { agent, path }, query }) => {
    checkPath(path);
    return asDownload(await agentOf(env, agent).readFile(path, query.version), "application/octet-stream");
  });

  route(app, "GET /v1/agents/{agent}/versions", ({ env, params, query }) =>
    agentOf(env, params.agent).listVersions(query),
  );

  route(app, "POST /v1/agents/{agent}/versions/{id}/restore", ({ env, params, caller }) =>
    agentOf(env, params.agent).restore(params.id, committerOf(caller)),
  );
}
