import { builtDashboard } from "../../src/cli/dev/dashboard-build.ts";

/** Once, before the files start their Workers, which would each build it. */
export async function setup() {
  await builtDashboard();
}
