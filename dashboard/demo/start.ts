import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtDashboard } from "../../src/cli/dev/dashboard-build.ts";
import { launch } from "../../src/cli/dev/launch.ts";
import { createClient } from "../../src/sdk/client/index.ts";
import { fill } from "./fill.ts";

/** Holdfast on a temporary state, after a morning's work. It is given no API key, so it can spend nothing. */
export async function startDemo(port = 0) {
  const state = mkdtempSync(join(tmpdir(), "holdfast-demo-"));
  process.on("exit", () => rmSync(state, { recursive: true, force: true, maxRetries: 5 }));
  const token = randomBytes(32).toString("hex");
  const variables = { HOLDFAST_ADMIN_TOKEN: token, HOLDFAST_SECRET_KEY: randomBytes(32).toString("hex") };

  const [{ url, stop }] = await Promise.all([launch({ state, port, variables }), builtDashboard()]);
  const client = createClient({ url, token });
  const shown = await fill(client);
  return { url, token, client, stop, ...shown };
}
