import { globSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const ALL = "test/**/*.test.ts";

/** Vitest runs a project's global setup only if one of its files is chosen, so the others start nothing. */
const sharing = globSync(ALL, { cwd: import.meta.dirname }).filter((file) =>
  readFileSync(new URL(file, import.meta.url), "utf8").includes("sharedHoldfast("),
);

/** Far beyond what a test takes: these only keep a hang from eating the ten minutes of CI. */
const patience = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000, interval: 25 } } };

/** Importing zod and the SDKs again for each file is costly, so a worker keeps its modules from file to file. */
const reuse = { isolate: false, restoreMocks: true, unstubEnvs: true, unstubGlobals: true };
const common = { ...patience, ...reuse };

export default defineConfig({
  test: {
    // Most tests wait on another process, so even two cores keep more than one file busy.
    maxWorkers: 4,
    projects: [
      { test: { ...common, name: "shared", include: sharing, globalSetup: "test/support/global-setup.ts" } },
      { test: { ...common, name: "alone", include: [ALL], exclude: sharing } },
    ],
  },
});
