import agent from "../../migrations/agent/migrations.js";
import fleet from "../../migrations/fleet/migrations.js";
import notifier from "../../migrations/notifier/migrations.js";
import team from "../../migrations/team/migrations.js";
import type { Migrations } from "../storage/format.ts";

// What wrangler.toml declares.

export type Env = Cloudflare.Env;

declare global {
  namespace Cloudflare {
    interface Env extends Record<(typeof OBJECTS)[ObjectClassName]["binding"], DurableObjectNamespace> {
      LEDGER: D1Database;
      BLOBS: R2Bucket;
      JOBS: Queue;
      EMAIL?: SendEmail;
      ASSETS?: Fetcher;
      HOLDFAST_ADMIN_TOKEN?: string;
      HOLDFAST_SECRET_KEY?: string;
      HOLDFAST_SECOND_SECRET_KEY?: string;
      /** Where DKIM keys are looked up, or `none` to trust a mail's Authentication-Results instead. */
      HOLDFAST_DNS_URL?: string;
      ANTHROPIC_API_KEY?: string;
      ANTHROPIC_BASE_URL?: string;
      OPENAI_API_KEY?: string;
      OPENAI_BASE_URL?: string;
    }
  }
}

export const NO_MIGRATIONS: Migrations = { journal: { entries: [] }, migrations: {} };

/** A class stays here even if its feature is removed, since Cloudflare refuses a deploy that drops one. */
export const OBJECTS = {
  Agent: { binding: "AGENTS", migrations: agent },
  Fleet: { binding: "FLEET", migrations: fleet },
  Helper: { binding: "HELPERS", migrations: undefined },
  Runner: { binding: "RUNNERS", migrations: NO_MIGRATIONS },
  Notifier: { binding: "NOTIFIER", migrations: notifier },
  Feed: { binding: "FEED", migrations: undefined },
  Team: { binding: "TEAMS", migrations: team },
} as const;

export type ObjectClassName = keyof typeof OBJECTS;
