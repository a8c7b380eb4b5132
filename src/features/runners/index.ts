import type { Feature } from "../../core/index.ts";
import { runnerHooks } from "./agent-tools.ts";
import { keys } from "./config.ts";
import { REGISTRY, RunnerObject, runnerOf } from "./runner-object.ts";

export const runners: Feature = {
  keys,
  routes: () => import("./routes.ts"),
  attach: runnerHooks,
  objects: { Runner: RunnerObject },
  stores: {
    list: async (platform) => [
      ...(await runnerOf(platform, REGISTRY).names()).map((name) => `runner/${name}`),
      "runners",
    ],
    open(platform, store) {
      const name = store === "runners" ? REGISTRY : /^runner\/(.*)/.exec(store)?.[1];
      return name === undefined ? undefined : runnerOf(platform, name).store;
    },
  },
};

export { runnerOf } from "./runner-object.ts";
