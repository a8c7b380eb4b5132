import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/compatibility/snapshot.ts"], testTimeout: 300_000, expect: { poll: { timeout: 30_000 } } },
});
