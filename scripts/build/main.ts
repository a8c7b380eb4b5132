/** Builds all that the package ships into dist/. It is the script `prepare`, the only one that npm runs for a git URL. */
import { rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "../../src/cli/paths.ts";
import { writeEngine } from "../sandbox/generate.ts";
import { buildTypes } from "./types.ts";

const DIST = join(ROOT, "dist");

/** The sandbox's engine is made from this package. */
const SANDBOX_SOURCE = join(ROOT, "node_modules/@jitl/quickjs-wasmfile-release-sync/package.json");

await writeEngine();

// npm also runs `prepare` after installing a checkout's own packages. A checkout runs from its sources.
const { npm_lifecycle_event: script, npm_command: command = "", npm_package_resolved: asDependency } = process.env;
if (script === "prepare" && !asDependency && !["pack", "publish"].includes(command)) process.exit();

const [{ buildBundles, PACKAGE_BUNDLES }, { noticesOf }] = await Promise.all([
  import("./bundles.ts"),
  import("./licences.ts"),
]);
for (const folder of ["web", "node", "worker", "types"]) rmSync(join(DIST, folder), { recursive: true, force: true });

const [bundled, shown] = await Promise.all([
  buildBundles(PACKAGE_BUNDLES),
  buildDashboard(),
  buildTypes("tsconfig.json").then(() => buildTypes("tsconfig.embedding.json")),
]);
writeFileSync(join(DIST, "NOTICES.txt"), noticesOf([...bundled, ...shown, SANDBOX_SOURCE]));

/** Gives the files that went into it, fonts included. */
async function buildDashboard(): Promise<string[]> {
  // Whatever the caller's is, or React's build for development would be shipped.
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  const root = join(ROOT, "dashboard");
  return [await build({ root, logLevel: "warn" })]
    .flat()
    .flatMap((result) => ("output" in result ? result.output : []))
    .flatMap((file) => (file.type === "chunk" ? file.moduleIds : file.originalFileNames))
    .filter((id) => !id.startsWith("\0"))
    .map((id) => resolve(root, id));
}
