import { LIMITS } from "../../contract/limits.ts";
import {
  agentOf,
  checkPath,
  DELETED,
  fleetOf,
  importRuns,
  ownerCommitOf,
  type RouteHandlers,
  readBytes,
  toChanges,
} from "../../core/index.ts";
import { exportFolder } from "./export.ts";
import { newUploadMethods, uploadMethods } from "./uploads.ts";

export const routes: RouteHandlers = {
  "GET /v1/agents/{agent}/export": async ({ platform, params: { agent } }) => {
    const zip = await exportFolder(platform, agent);
    const headers = { "content-type": "application/zip", "content-disposition": `attachment; filename="${agent}.zip"` };
    return new Response(zip, { headers });
  },

  "POST /v1/agents/{agent}/uploads": ({ platform, params: { agent } }) => newUploadMethods(platform, agent).begin(),

  "POST /v1/agents/{agent}/uploads/{id}/files": ({ platform, params: { agent, id }, body }) => {
    const current = [...toChanges(body.files)].map(([path, bytes]) => ({ path, bytes }));
    const past = body.history.map(({ path, base64, at }) => {
      const bytes = toChanges({ [path]: { base64 } }).get(path) ?? null;
      return { path, bytes, at: Date.parse(at) };
    });
    return uploadMethods(platform, agent).add(id, [...current, ...past]);
  },

  "PUT /v1/agents/{agent}/uploads/{id}/files/{path}": async ({ platform, params, req }) => {
    const bytes = await readBytes(req.raw, LIMITS.commitBytes);
    checkPath(params.path);
    return uploadMethods(platform, params.agent).add(params.id, [{ path: params.path, bytes }]);
  },

  "POST /v1/agents/{agent}/uploads/{id}/commit": async ({ platform, params: { agent, id }, body, caller }) => {
    const commit = await uploadMethods(platform, agent).commit(id, ownerCommitOf(caller, body));
    return body.dry_run ? Response.json(commit) : commit;
  },

  "DELETE /v1/agents/{agent}/uploads/{id}": async ({ platform, params }) => {
    await uploadMethods(platform, params.agent).close(params.id);
    return DELETED;
  },

  "POST /v1/agents/{agent}/imported-runs": async ({ platform, params: { agent }, body }) => {
    const [{ settings }] = await Promise.all([
      fleetOf(platform).currentSettings(),
      agentOf(platform, agent).describe(),
    ]);
    return importRuns(platform.ledger, { agent, timezone: settings.timezone, imported: body.runs });
  },
};
