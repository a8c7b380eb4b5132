import { Agent } from "../objects/agent.ts";
import type { Env, Objects } from "../objects/env.ts";
import { Feed } from "../objects/feed.ts";
import { Fleet } from "../objects/fleet.ts";
import { Helper } from "../objects/helper.ts";
import { Notifier } from "../objects/notifier.ts";
import { Runner } from "../objects/runner.ts";
import { Team } from "../objects/team.ts";
import type { Code } from "../runs/code.ts";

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

/** The platform constructs an object from its state and `env` alone, so the two that run a user's code close over it. */
export function objectsWith(codeFor: (env: Env) => Code) {
  return {
    Agent: class extends Agent {
      constructor(ctx: DurableObjectState, env: Env) {
        super(ctx, env, codeFor(env));
      }
    },
    Helper: class extends Helper {
      constructor(ctx: DurableObjectState, env: Env) {
        super(ctx, env, codeFor(env).providers);
      }
    },
    Feed,
    Fleet,
    Notifier,
    Runner,
    Team,
  };
}
