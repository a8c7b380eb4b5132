import type { AgentHooks } from "../../core/hooks.ts";
import { feedOf } from "../../worker/env.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { createPublisher } from "./publisher.ts";

export function wireFeed({ env, runtime }: Kit): AgentHooks {
  const onStep = createPublisher({
    agent: runtime.agent,
    feed: {
      hasListeners: (agent) => feedOf(env).hasListeners(agent),
      publish: (agent, frames) => feedOf(env).publish(agent, frames),
    },
    later: (work, ms) => setTimeout(work, ms),
  });
  return { onStep };
}
