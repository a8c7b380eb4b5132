import { defineConfig } from "vitest/config";

/** Wrangler starts some thirty times here, at about two seconds each, so `npm test` leaves these out. */
export default defineConfig({ test: { include: ["test/deploy/*.slow.ts"], testTimeout: 300_000 } });
