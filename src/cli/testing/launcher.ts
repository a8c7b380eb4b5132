/** The process that `startHoldfast` forks. It needs Node 24, which the tests' own Node may not be. */
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "../dev/launch.ts";

const state = mkdtempSync(join(tmpdir(), "holdfast-testing-"));
process.on("exit", () => rmSync(state, { recursive: true, force: true, maxRetries: 5 }));

const token = randomUUID();
// No provider's key is passed on, so a test cannot spend money.
const variables = { HOLDFAST_ADMIN_TOKEN: token, HOLDFAST_SECRET_KEY: randomUUID() + randomUUID() };
const launching = launch({ state, variables, quiet: true });
// The channel also closes when the tests are killed.
process.on("disconnect", () => launching.then(({ stop }) => stop()).finally(() => process.exit()));
process.send?.({ url: (await launching).url, token });
