import type { Feature } from "../../core/index.ts";
import { Feed, feedOf } from "./feed-object.ts";
import { createPublisher, type FeedPort } from "./publisher.ts";

export const feed: Feature = {
  routes: () => import("./routes.ts"),
  attach({ agent, runs, platform }) {
    const feed: FeedPort = {
      hasListeners: (name) => feedOf(platform).hasListeners(name),
      publish: (name, frames) => feedOf(platform).publish(name, frames),
    };
    return { onStep: createPublisher({ agent, runs, feed, later: (work, ms) => setTimeout(work, ms) }) };
  },
  objects: { Feed },
  sweep: (platform) => feedOf(platform).sweep(),
};

export { feedOf } from "./feed-object.ts";
export { frameOf } from "./frames.ts";
