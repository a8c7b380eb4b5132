/** Builds the JavaScript that package.json exports. `tsc -p build` writes its declarations. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";

const ROOT = join(import.meta.dirname, "..");
const ANYWHERE = { client: "src/client/index.ts", compose: "src/compose/index.ts" };

const shared: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  packages: "external",
  format: "esm",
  target: "es2022",
  // The entries share chunks, so that a class such as `RunError` exists once.
  splitting: true,
};

for (const folder of ["web", "node", "types"]) rmSync(join(ROOT, "dist", folder), { recursive: true, force: true });

await build({ ...shared, platform: "neutral", outdir: "dist/web", entryPoints: ANYWHERE });
await build({
  ...shared,
  platform: "node",
  outdir: "dist/node",
  entryPoints: { ...ANYWHERE, testing: "src/testing/index.ts" },
  inject: ["build/websocket.js"],
});
// These run on Node 24. They find the package's root two folders up, as their sources do.
await build({
  ...shared,
  platform: "node",
  target: "node24",
  splitting: false,
  outdir: "dist/node",
  entryPoints: { launcher: "src/testing/launcher.ts", "config-reader": "src/cli/dev/config-reader.ts" },
});
