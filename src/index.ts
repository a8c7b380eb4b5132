import type { App } from "./api/route.ts";
import { Agent } from "./objects/agent.ts";
import { receiveEmail } from "./objects/email.ts";
import type { Env, Objects } from "./objects/env.ts";
import { Feed } from "./objects/feed.ts";
import { Fleet } from "./objects/fleet.ts";
import { Helper } from "./objects/helper.ts";
import { Notifier } from "./objects/notifier.ts";
import { consume } from "./objects/queue.ts";
import { Runner } from "./objects/runner.ts";
import { sweep } from "./objects/sweep.ts";
import { Team } from "./objects/team.ts";

export { Agent, Feed, Fleet, Helper, Notifier, Runner, Team };

declare global {
  namespace Cloudflare {
    interface Env {
      AGENTS: Objects<Agent>;
      FLEET: Objects<Fleet>;
      HELPERS: Objects<Helper>;
      RUNNERS: Objects<Runner>;
      NOTIFIER: Objects<Notifier>;
      TEAMS: Objects<Team>;
      FEED: Objects<Feed>;
    }
  }
}

let app: App | undefined;

export default {
  async fetch(request, env, ctx) {
    // Loaded by the first request, so an isolate that only runs objects does without the routes.
    app ??= (await import("./api/app.ts")).createApp();
    return app.fetch(request, env, ctx);
  },
  queue: consume,
  email: receiveEmail,
  scheduled: (_event, env) => sweep(env),
} satisfies ExportedHandler<Env>;
