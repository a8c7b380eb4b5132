import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./scratch.ts";

const HOOK = `
  const { appendFileSync } = require("node:fs");
  require("node:module").registerHooks?.({
    load(url, context, next) {
      if (url.startsWith("file:")) appendFileSync(__dirname + "/loaded", url + "\\n");
      return next(url, context);
    },
  });`;

/** Records the files that a Node 24 process started with `env` loads as modules. */
export function loadedModules() {
  const dir = scratch({ "hook.cjs": HOOK, loaded: "" });
  const urls = () => readFileSync(join(dir, "loaded"), "utf8").split("\n").filter(Boolean);
  const packageOf = (url) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? [];
  return {
    env: { NODE_OPTIONS: `--require=${join(dir, "hook.cjs")}` },
    urls,
    packages: () => [...new Set(urls().flatMap(packageOf))].sort(),
  };
}
