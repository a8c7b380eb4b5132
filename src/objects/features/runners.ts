import { runnerExtension } from "../../runners/extension.ts";
import type { Extension } from "../../runs/extension.ts";
import { runnerOf } from "../env.ts";
import type { Kit } from "./kit.ts";

export function wireRunners({ ctx, env, runtime }: Kit): Extension {
  return runnerExtension({ agent: runtime.agent, kv: ctx.storage.kv, portOf: (name) => runnerOf(env, name) });
}
