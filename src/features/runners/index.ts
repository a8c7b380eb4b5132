import type { AgentHooks } from "../../core/hooks.ts";
import { runnerOf } from "../../worker/env.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { runnerExtension } from "./agent-tools.ts";

export function wireRunners({ ctx, env, runtime }: Kit): AgentHooks {
  return runnerExtension({ agent: runtime.agent, kv: ctx.storage.kv, portOf: (name) => runnerOf(env, name) });
}
