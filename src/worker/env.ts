import { drizzle } from "drizzle-orm/d1";
import { Secrets } from "../core/auth/secrets.ts";
import type { Ledger } from "../core/ledger/write.ts";
import type { HelperJob } from "../core/runs/messages.ts";
import { ownerOf } from "../storage/ids.ts";

/**
 * The bindings of `wrangler.toml`. `Cloudflare.Env` gets the objects' namespaces from `embed/objects.ts`, so that the objects
 * can call each other without importing each other.
 */
export type Env = Cloudflare.Env;

declare global {
  namespace Cloudflare {
    interface Env {
      LEDGER: D1Database;
      BLOBS: R2Bucket;
      JOBS: Queue;
      EMAIL?: SendEmail;
      ASSETS?: Fetcher;
      HOLDFAST_ADMIN_TOKEN?: string;
      HOLDFAST_SECRET_KEY?: string;
      HOLDFAST_SECOND_SECRET_KEY?: string;
      /** Where DKIM keys are looked up, or `none` to believe a mail's Authentication-Results instead. */
      HOLDFAST_DNS_URL?: string;
      ANTHROPIC_API_KEY?: string;
      ANTHROPIC_BASE_URL?: string;
      OPENAI_API_KEY?: string;
      OPENAI_BASE_URL?: string;
    }
  }
}

/** A namespace of Durable Objects. The platform's own types turn any result with an `unknown` in it into `never`. */
export interface Objects<Class> {
  getByName(name: string): Remote<Class> & Pick<Fetcher, "fetch">;
}

type Remote<Class> = {
  [Name in Exclude<keyof Class, "fetch">]: Class[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : Remote<Class[Name]>;
};

/**
 * Making an object costs more than the rest of a job, so an agent's jobs share this many. A batch at the highest
 * `max_concurrent` gives each four calls. Cloudflare lets six wait for their headers at once, and queues any more.
 */
const HELPERS_AN_AGENT = 25;

// A stub that has failed stays broken, so each use gets a new one.
export const agentOf = (env: Env, name: string) => env.AGENTS.getByName(name);
export const fleetOf = (env: Env) => env.FLEET.getByName("fleet");
export const helperOf = (env: Env, { run, slot }: HelperJob) =>
  env.HELPERS.getByName(`${ownerOf(run)}/${slot % HELPERS_AN_AGENT}`);
export const modelCheckerOf = (env: Env) => env.HELPERS.getByName("model checks");
export const runnerOf = (env: Env, name: string) => env.RUNNERS.getByName(name);
export const teamOf = (env: Env, name: string) => env.TEAMS.getByName(name);
export const notifierOf = (env: Env) => env.NOTIFIER.getByName("notifier");
export const feedOf = (env: Env) => env.FEED.getByName("feed");

/** For an object's busiest line, where finding the other end again for each call would show. */
export function reusing<Stub>(find: () => Stub) {
  let stub: Stub | undefined;
  return async <Result>(call: (stub: Stub) => Promise<Result>): Promise<Result> => {
    try {
      stub ??= find();
      return await call(stub);
    } catch (error) {
      stub = undefined;
      throw error;
    }
  };
}

export const ledgerOf = (env: Env): Ledger => drizzle(env.LEDGER);
export const secretsOf = (env: Env) =>
  new Secrets({ ledger: ledgerOf(env), keys: [env.HOLDFAST_SECRET_KEY, env.HOLDFAST_SECOND_SECRET_KEY] });
export const builtinProvidersOf = (env: Env) => ({
  anthropic: { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL },
  openai: { apiKey: env.OPENAI_API_KEY, baseUrl: env.OPENAI_BASE_URL },
});

/** One function for all objects, so that they share the SDKs' clients. */
export const boundFetch: typeof fetch = (input, init) => fetch(input, init);
