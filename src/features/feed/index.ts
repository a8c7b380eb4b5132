import type { Feature } from "../../core/index.ts";
import { Feed, feedOf } from "./feed-object.ts";
import { createPublisher } from "./publisher.ts";

export const feed: Feature = {
  routes: () => import("./routes.ts"),
  attach: ({ agent, runs, platform }) => ({
    onStep: createPublisher({ agent, runs, feed: () => feedOf(platform), later: (work, ms) => setTimeout(work, ms) }),
  }),
  objects: { Feed },
  sweep: (platform) => feedOf(platform).sweep(),
};

export { feedOf } from "./feed-object.ts";
export { frameOf } from "./frames.ts";
