import type { ExecutionContext } from "hono";
import * as z from "zod";
import { ProviderName } from "../../contract/providers.ts";
import type { Code } from "../../core/index.ts";
import { durableObjects } from "../durable-objects.ts";
import { FEATURES } from "../features.ts";
import type { App } from "../http/route.ts";
import { platformOf } from "../platform.ts";
import { consume } from "../queue.ts";
import { sweep } from "../sweep.ts";
import { parseOption } from "./options.ts";
import { adaptPlugins, type Plugin } from "./plugin.ts";
import { adaptProvider, type Provider } from "./provider.ts";
import { adaptTool, type Tool } from "./tool.ts";

export interface HoldfastOptions {
  /** By name. An agent has those that its `code_tools` lists. */
  tools?: Record<string, Tool>;
  /** Hooks for every agent. They run after the agent's own. */
  plugins?: Plugin[];
  /** By the PROVIDER of PROVIDER/NAME. */
  providers?: Record<string, Provider>;
  /** A prefix such as /holdfast, which every route is under. */
  basePath?: string;
}

type ObjectClass = new (ctx: DurableObjectState, env: Cloudflare.Env) => object;

export interface Holdfast {
  /** The Durable Objects, which the Worker must export under these names. */
  objects: Record<"Agent" | "Feed" | "Fleet" | "Helper" | "Notifier" | "Runner" | "Team", ObjectClass>;
  /** Takes a request as it arrived, with `basePath` still in its URL. */
  fetch(request: Request, env: Cloudflare.Env, ctx?: ExecutionContext): Promise<Response>;
  queue(batch: MessageBatch, env: Cloudflare.Env): Promise<void>;
  email(message: ForwardableEmailMessage, env: Cloudflare.Env): Promise<void>;
  /** Call it each minute. */
  scheduled(event: ScheduledController, env: Cloudflare.Env): Promise<void>;
}

const Options = z.strictObject({
  tools: z.record(z.string(), z.unknown()).optional(),
  plugins: z.array(z.unknown()).optional(),
  providers: z.record(ProviderName, z.unknown()).optional(),
  basePath: z
    .string()
    .regex(/^(\/[\w-]+)*\/?$/, "write a path such as /holdfast, of letters, digits, - and _")
    .optional(),
});

/** Throws a `TypeError` for invalid options. Called at the top of a module, it fails the deploy rather than a run. */
export function createHoldfast(options: HoldfastOptions = {}): Holdfast {
  parseOption("its options", Options, options);
  const basePath = options.basePath?.replace(/\/$/, "") ?? "";
  const tools = Object.entries(options.tools ?? {}).map(([name, tool]) => adaptTool(name, tool));
  const providers = Object.entries(options.providers ?? {}).map(
    ([name, provider]) => [name, adaptProvider(name, provider)] as const,
  );
  const { hooks, bind } = adaptPlugins(options.plugins ?? []);
  const codeFor = (env: Cloudflare.Env): Code => ({
    tools: tools.map((toolFor) => toolFor(env)),
    hooks,
    plugins: bind(env),
    providers: new Map(providers.map(([name, providerFor]) => [name, providerFor(env)])),
  });

  let app: Promise<App> | undefined;
  return {
    objects: durableObjects(codeFor),
    async fetch(request, env, ctx) {
      // Loaded on the first request, so an isolate that only runs objects never loads the routes.
      app ??= import("../http/app.ts").then(({ createApp }) => createApp(basePath));
      return (await app).fetch(request, { platform: platformOf(env) }, ctx);
    },
    queue: (batch, env) => consume(batch, platformOf(env)),
    async email(message, env) {
      const receive = FEATURES.find(({ email }) => email)?.email;
      if (receive) await receive(message, platformOf(env));
      else message.setReject("This address does not accept mail.");
    },
    scheduled: (_event, env) => sweep(platformOf(env)),
  };
}
