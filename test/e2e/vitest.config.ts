import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/e2e/*.e2e.ts"],
    globalSetup: "test/e2e/build.ts",
    maxWorkers: 2,
    // A worker keeps Playwright and Miniflare from file to file.
    isolate: false,
    // Far beyond what a test takes: these only keep a hang from eating the ten minutes of CI.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
