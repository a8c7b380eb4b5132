import type { ExecutionContext } from "hono";
import { type Plugin } from "./plugin.ts";
import { type Provider } from "./provider.ts";
import { type Tool } from "./tool.ts";
export interface HoldfastOptions {
    /** By name. An agent has those that its `code_tools` lists. */
    tools?: Record<string, Tool>;
    /** Hooks for every agent, which come after its own. */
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
/** Throws a `TypeError` for a mistake in the options. At the top of a module, that fails the deploy and not a run. */
export declare function createHoldfast(options?: HoldfastOptions): Holdfast;
export {};
