import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { RunnerObject, runnerOf } from "./runner-object.ts";

export const runners: Feature = {
  keys,
  routes: () => import("./routes.ts"),
  attach: ({ agent, kv, platform }) => runnerExtension({ agent, kv, portOf: (name) => runnerOf(platform, name) }),
  objects: { Runner: RunnerObject },
  stores: {
    list: async (platform) => [
      ...(await runnerOf(platform, REGISTER).names()).map((name) => `runner/${name}`),
      "runners",
    ],
    open(platform, store) {
      const name = store === "runners" ? REGISTER : /^runner\/(.*)/.exec(store)?.[1];
      return name === undefined ? undefined : runnerOf(platform, name).store;
    },
  },
};

export { runnerOf } from "./runner-object.ts";
