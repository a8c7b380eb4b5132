import { HoldfastError } from "../../contract/errors.ts";
import {
  actorOf,
  type CallContext,
  checkSecretNames,
  fleetOf,
  isAdmin,
  type RouteHandlers,
  withoutCredentials,
} from "../../core/index.ts";

export const settingsRoutes: RouteHandlers = {
  "GET /v1/settings": async ({ platform, caller }) => {
    const { settings, revision } = await fleetOf(platform).currentSettings();
    const headers = { etag: `"${revision}"`, "cache-control": "no-store" };
    return Response.json(isAdmin(caller) ? settings : withoutCredentials(settings), { headers });
  },

  "PATCH /v1/settings": async ({ platform, body, caller, req }) => {
    const revision = revisionIn(req.header("if-match"));
    const { settings } = await fleetOf(platform).currentSettings();
    await checkSecretNames(body, settings, platform.secrets);
    return fleetOf(platform).patchSettings(body, actorOf(caller), revision);
  },

  "POST /v1/pause": (call) => setFleetPaused(call, true),
  "POST /v1/resume": (call) => setFleetPaused(call, false),
};

function revisionIn(ifMatch: string | undefined): number | undefined {
  if (ifMatch === undefined || ifMatch === "*") return undefined;
  // Cloudflare makes an ETag weak when it compresses the reply.
  const revision = /^(?:W\/)?"(\d+)"$/.exec(ifMatch)?.[1];
  if (revision !== undefined) return Number(revision);
  throw new HoldfastError("invalid_request", "If-Match takes the ETag that GET /v1/settings gave.");
}

async function setFleetPaused({ platform, caller }: CallContext, paused: boolean) {
  await fleetOf(platform).patchSettings({ paused }, actorOf(caller));
  return { paused };
}
