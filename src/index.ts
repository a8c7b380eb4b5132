import { createApp } from "./api/app.ts";
import { Agent } from "./objects/agent.ts";
import type { Env, Objects } from "./objects/env.ts";
import { Fleet } from "./objects/fleet.ts";
import { Helper } from "./objects/helper.ts";
import { consume } from "./objects/queue.ts";
import { sweep } from "./objects/sweep.ts";

export { Agent, Fleet, Helper };

declare global {
  namespace Cloudflare {
    interface Env {
      AGENTS: Objects<Agent>;
      FLEET: Objects<Fleet>;
      HELPERS: Objects<Helper>;
    }
  }
}

export default {
  fetch: createApp().fetch,
  queue: consume,
  scheduled: (_event, env) => sweep(env),
} satisfies ExportedHandler<Env>;
