import { globSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const ALL = "test/**/*.test.ts";

/** Vitest runs a project's global setup only if one of its files is chosen, so the others start nothing. */
const sharing = globSync(ALL, { cwd: import.meta.dirname }).filter((file) =>
  readFileSync(new URL(file, import.meta.url), "utf8").includes("sharedHoldfast("),
);

/** Far beyond what a test takes: these only keep a hang from eating the ten minutes of CI. */
const patience = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000, interval: 25 } } };

export default defineConfig({
  test: {
    // Most tests wait on another process, so even two cores keep more than one file busy.
    maxWorkers: 3,
    projects: [
      { test: { ...patience, name: "shared", include: sharing, globalSetup: "test/support/global-setup.ts" } },
      { test: { ...patience, name: "alone", include: [ALL], exclude: sharing } },
    ],
  },
});
