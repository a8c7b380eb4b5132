import { createPublisher } from "../../feed/publisher.ts";
import type { Extension } from "../../runs/extension.ts";
import { feedOf } from "../env.ts";
import type { Kit } from "./kit.ts";

export function wireFeed({ env, runtime }: Kit): Extension {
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
