import { defineConfig } from "vitest/config";

/** Far beyond what a test takes: these only keep a hang from eating the ten minutes of CI. */
const patience = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000, interval: 25 } } };

/** Importing zod, the SDKs and Miniflare again for each file is costly, so a worker keeps its modules. */
const reuse = { isolate: false, restoreMocks: true, unstubEnvs: true, unstubGlobals: true };
const common = { ...patience, ...reuse };

export default defineConfig({
  test: {
    // Most tests wait on another process, so even two cores keep more than one file busy.
    maxWorkers: 4,
    // In one run they share the workers, in the order of their names, so the longest files start first.
    projects: [
      {
        test: {
          ...common,
          name: "e2e",
          include: ["test/e2e/*.e2e.ts"],
          globalSetup: "test/e2e/build.ts",
          testTimeout: 120_000,
        },
      },
      {
        test: { ...common, name: "main", include: ["test/**/*.test.ts"], globalSetup: "test/support/global-setup.ts" },
      },
    ],
  },
});
