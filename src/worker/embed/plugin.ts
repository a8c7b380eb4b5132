import * as z from "zod";
import { HookPoint } from "../../config/keys/hooks.ts";
import type { Risk } from "../../contract/agents.ts";
import type { Failure } from "../../contract/errors.ts";
import type { FinalStatus, ToolStatus } from "../../contract/runs.ts";
import type { AskPlugin } from "../../core/index.ts";
import { withDeadline } from "../deadline.ts";
import { Callable, optionError, parseOption } from "./options.ts";

type Json = Record<string, unknown>;

/** For each hook point: the fields of its event, and the fields that a hook may set. */
interface Points {
  run_start: { has: { input: string }; sets: { input?: string } };
  before_model: { has: { model: string; turn: number; input: string }; sets: { note?: string } };
  after_model: {
    has: { model: string; output: string; tool_calls: { tool: string; input: unknown }[] };
    sets: { output?: string };
  };
  before_tool: { has: { tool: string; risk: Risk; input: Json }; sets: { input?: Json } };
  after_tool: { has: { tool: string; input: unknown; status: ToolStatus; output: string }; sets: { output?: string } };
  run_end: { has: { status: FinalStatus; output?: string; error?: Failure | null }; sets: { output?: string } };
}

export type PluginEvents = {
  [Point in keyof Points]: Points[Point]["has"] & {
    hook: Point;
    agent: string;
    run_id: string;
    session: string | null;
    trigger: string;
  };
};

/** Returning nothing allows the step. */
export type PluginReply<Point extends keyof PluginEvents> =
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only observes may return what `console.log` does
  ({ action?: "allow" | "deny" | "ask"; reason?: string } & Points[Point]["sets"]) | void;

export interface PluginCall {
  env: Cloudflare.Env;
  /** Aborts when the run is cancelled or the timeout expires. */
  signal: AbortSignal;
  /** Identifies this invocation, and stays the same when it is repeated after a crash. */
  key: string;
}

export type PluginHooks = {
  [Point in keyof PluginEvents]?: (
    event: PluginEvents[Point],
    call: PluginCall,
  ) => PluginReply<Point> | Promise<PluginReply<Point>>;
};

export interface Plugin {
  name: string;
  /** A hook that throws or times out denies the step. */
  hooks: PluginHooks;
  /** The timeout of each hook call: 10 by default, and at most 120. */
  timeoutS?: number;
}

const MAX_PLUGINS = 20;

const Definition = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "a name is 1 to 64 letters, digits, - and _"),
  hooks: z
    .strictObject(Object.fromEntries(HookPoint.options.map((point) => [point, Callable.optional()])))
    .refine((hooks) => Object.values(hooks).some(Boolean), "give at least one"),
  timeoutS: z.number().positive().max(120).default(10),
});

/** @internal */
export function adaptPlugins(definitions: Plugin[]) {
  if (definitions.length > MAX_PLUGINS) throw optionError("plugins", `there may be at most ${MAX_PLUGINS}`);
  const plugins = definitions.map((plugin, index) => {
    const { name, timeoutS } = parseOption(`plugins[${index}]`, Definition, plugin);
    if (definitions.findIndex((other) => other.name === name) < index)
      throw optionError("plugins", `two are named ${name}`);
    return { name, timeoutS, hooks: plugin.hooks };
  });
  return {
    hooks: plugins.flatMap(({ name, hooks, timeoutS }) =>
      HookPoint.options.filter((at) => hooks[at]).map((at) => ({ at, plugin: name, timeout_s: timeoutS })),
    ),
    bind: (env: Cloudflare.Env) => new Map(plugins.map((plugin) => [plugin.name, bindPlugin(plugin, env)])),
  };
}

function bindPlugin({ hooks, timeoutS }: Plugin, env: Cloudflare.Env): AskPlugin {
  return (event, { key, signal }) =>
    withDeadline({ signal, timeoutS }, (signal) => {
      const hook = hooks[event.hook];
      if (!hook) throw new Error(`It has no hook at ${event.hook}.`);
      // A copy, so that a hook can change things only through its reply, which is validated.
      return Reflect.apply(hook, hooks, [structuredClone(event), { env, signal, key }]);
    });
}
