import { builtDashboard } from "../../src/cli/dev/dashboard-build.ts";
import { prebuild } from "../support/launcher.ts";

/** Once, before the files start their Workers, which would each build them. */
export async function setup() {
  await Promise.all([builtDashboard(), prebuild()]);
}
