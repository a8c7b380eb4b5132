import { HoldfastError } from "../../contract/errors.ts";
import { actorOf, isAdmin } from "../../core/auth/callers.ts";
import { checkSecretNames, withoutCredentials } from "../../core/auth/settings.ts";
import { fleetOf, secretsOf } from "../env.ts";
import { type App, route } from "../http/route.ts";

export function settingsRoutes(app: App): void {
  route(app, "GET /v1/settings", async ({ env, caller }) => {
    const { settings, revision } = await fleetOf(env).currentSettings();
    const headers = { etag: `"${revision}"`, "cache-control": "no-store" };
    return Response.json(isAdmin(caller) ? settings : withoutCredentials(settings), { headers });
  });

  route(app, "PATCH /v1/settings", async ({ env, body, caller, context }) => {
    const revision = revisionIn(context.req.header("if-match"));
    const { settings } = await fleetOf(env).currentSettings();
    await checkSecretNames(body, settings, secretsOf(env));
    return fleetOf(env).patchSettings(body, actorOf(caller), revision);
  });

  for (const [name, paused] of [
    ["POST /v1/pause", true],
    ["POST /v1/resume", false],
  ] as const) {
    route(app, name, async ({ env, caller }) => {
      await fleetOf(env).patchSettings({ paused }, actorOf(caller));
      return { paused };
    });
  }
}

function revisionIn(ifMatch: string | undefined): number | undefined {
  if (ifMatch === undefined || ifMatch === "*") return undefined;
  // Cloudflare makes an ETag weak when it compresses the reply.
  const revision = /^(?:W\/)?"(\d+)"$/.exec(ifMatch)?.[1];
  if (revision !== undefined) return Number(revision);
  throw new HoldfastError("invalid_request", "If-Match takes the ETag that GET /v1/settings gave.");
}
