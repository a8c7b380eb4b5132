import { fleetOf } from "../objects/env.ts";
import { actorOf } from "./auth.ts";
import { type App, route } from "./route.ts";

export function settingsRoutes(app: App): void {
  route(app, "GET /v1/settings", async ({ env }) => (await fleetOf(env).currentSettings()).settings);

  route(app, "PATCH /v1/settings", ({ env, body, caller }) => fleetOf(env).patchSettings(body, actorOf(caller)));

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
