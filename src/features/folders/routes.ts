import { LIMITS } from "../../contract/limits.ts";
import { committerOf } from "../../core/auth/callers.ts";
import { checkPath, toChanges } from "../../core/files/changes.ts";
import { readBytes } from "../../core/http/body.ts";
import { importRuns } from "../../core/ledger/imported.ts";
import { agentOf, fleetOf, ledgerOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { exportFolder } from "../folders/export.ts";
import { logDays } from "./run-log.ts";

export function folderRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/changes", ({ env, params, query }) =>
    agentOf(env, params.agent).listChanges(query.since),
  );

  route(app, "POST /v1/agents/{agent}/compare", ({ env, params, body }) =>
    agentOf(env, params.agent).compareFolder(body.files),
  );

  route(app, "POST /v1/agents/{agent}/versions/confirm", async ({ env, params, body }) => ({
    confirmed: await agentOf(env, params.agent).confirmVersions(body.ids),
  }));

  route(app, "GET /v1/agents/{agent}/export", async ({ env, params: { agent } }) => {
    const { items } = await agentOf(env, agent).listChanges(undefined);
    const zip = exportFolder({
      files: items,
      readVersions: (ids) => agentOf(env, agent).readVersions(ids),
      readRunTexts: (ids) => agentOf(env, agent).readRunTexts(ids),
      days: logDays(ledgerOf(env), agent),
    });
    const headers = { "content-type": "application/zip", "content-disposition": `attachment; filename="${agent}.zip"` };
    return new Response(zip, { headers });
  });

  route(app, "POST /v1/agents/{agent}/uploads", ({ env, params: { agent } }) => agentOf(env, agent).beginUpload(agent));

  route(app, "POST /v1/agents/{agent}/uploads/{id}/files", ({ env, params: { agent, id }, body }) => {
    const current = [...toChanges(body.files)].map(([path, bytes]) => ({ path, bytes }));
    const past = body.history.map(({ path, base64, at }) => {
      const bytes = toChanges({ [path]: { base64 } }).get(path) ?? null;
      return { path, bytes, at: Date.parse(at) };
    });
    return agentOf(env, agent).uploads.add(id, [...current, ...past]);
  });

  route(app, "PUT /v1/agents/{agent}/uploads/{id}/files/{path}", async ({ env, params, context }) => {
    const bytes = await readBytes(context.req.raw, LIMITS.commitBytes);
    checkPath(params.path);
    return agentOf(env, params.agent).uploads.add(params.id, [{ path: params.path, bytes }]);
  });

  route(app, "POST /v1/agents/{agent}/uploads/{id}/commit", async ({ env, params: { agent, id }, body, caller }) => {
    const options = {
      ...committerOf(caller),
      message: body.message ?? "",
      source: body.source,
      baseCommit: body.base_commit,
      dryRun: body.dry_run,
    };
    const commit = await agentOf(env, agent).uploads.land(id, options);
    return body.dry_run ? Response.json(commit) : commit;
  });

  route(app, "DELETE /v1/agents/{agent}/uploads/{id}", async ({ env, params }) => {
    await agentOf(env, params.agent).uploads.close(params.id);
    return { deleted: true as const };
  });

  route(app, "POST /v1/agents/{agent}/imported-runs", async ({ env, params: { agent }, body }) => {
    const [{ settings }] = await Promise.all([fleetOf(env).currentSettings(), agentOf(env, agent).describe()]);
    return importRuns(ledgerOf(env), { agent, timezone: settings.timezone, imported: body.runs });
  });
}
