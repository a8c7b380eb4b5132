import { defineConfig } from "vitest/config";

/** The last line of the output, for scripts. A file that could not be set up counts as a failure. */
const tally = {
  onTestRunEnd(modules, errors) {
    const count = (state) => modules.flatMap((module) => [...module.children.allTests(state)]).length;
    const failed = count("failed") + errors.length + modules.filter((module) => module.errors().length > 0).length;
    process.once("exit", () => console.log(`${count("passed")} passed, ${failed} failed`));
  },
};

/** A real model on a CPU takes minutes, so `npm test` leaves these out. */
export default defineConfig({
  test: {
    include: ["test/real/*.real.ts"],
    reporters: ["verbose", tally],
    testTimeout: 900_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 300_000, interval: 250 } },
  },
});
