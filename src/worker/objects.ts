import { Agent } from "../core/agent/agent-object.ts";
import type { Code } from "../core/code.ts";
import { Fleet } from "../core/fleet/fleet-object.ts";
import { Helper } from "../core/runs/batches/helper-object.ts";
import { Notifier } from "../features/alerts/notifier-object.ts";
import { Feed } from "../features/feed/feed-object.ts";
import { Runner } from "../features/runners/runner-object.ts";
import { Team } from "../features/teams/team-object.ts";
import type { Env, Objects } from "./env.ts";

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
