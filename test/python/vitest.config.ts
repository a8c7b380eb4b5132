import { defineConfig } from "vitest/config";

/** These need Python and install packages from PyPI, so `npm test` leaves them out. */
export default defineConfig({
  test: { include: ["test/python/*.slow.ts"], testTimeout: 180_000, hookTimeout: 600_000 },
});
