import { builtDashboard } from "../../src/cli/dev/dashboard-build.ts";
import { prebuild } from "../support/launcher.ts";

/** Builds once up front. Otherwise each test file's Worker would build separately. */
export async function setup() {
  await Promise.all([builtDashboard(), prebuild()]);
}
