/** Builds the package holdfast-client into dist/client: the SDK without the runtime. */
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../src/cli/paths.ts";
import { buildBundles, SDK_FOR_NODE, SDK_FOR_WEB } from "./bundles.ts";
import { noticesOf } from "./licences.ts";
import { buildTypes } from "./types.ts";

const FOLDER = join(ROOT, "dist/client");

const pinned = (...names: (keyof typeof manifest.dependencies)[]) =>
  Object.fromEntries(names.map((name) => [name, manifest.dependencies[name]]));

const { version, license, type, engines, exports } = manifest;
const clientManifest = {
  name: "holdfast-client",
  version,
  description: "The client of Holdfast, a runtime on Cloudflare Workers for LLM agents",
  license,
  type,
  exports: { ".": exports["./client"], "./compose": exports["./compose"], "./package.json": "./package.json" },
  engines,
  // `ws` is for Node 20. Only the types use the other two.
  dependencies: pinned("@standard-schema/spec", "ws", "zod"),
  // Bundled, and listed for `npm audit`. Optional, because its `engines` would refuse Node 20, where it works.
  optionalDependencies: pinned("eventsource-parser"),
};

rmSync(FOLDER, { recursive: true, force: true });
const [bundled] = await Promise.all([
  buildBundles([
    { ...SDK_FOR_WEB, outdir: join(FOLDER, "dist/web") },
    { ...SDK_FOR_NODE, outdir: join(FOLDER, "dist/node") },
  ]),
  buildTypes("tsconfig.client.json", "--outDir", join(FOLDER, "dist/types")),
]);
writeFileSync(join(FOLDER, "dist/NOTICES.txt"), noticesOf(bundled));
writeFileSync(join(FOLDER, "package.json"), `${JSON.stringify(clientManifest, null, 2)}\n`);
copyFileSync(join(ROOT, "LICENSE"), join(FOLDER, "LICENSE"));
copyFileSync(join(import.meta.dirname, "client-readme.md"), join(FOLDER, "README.md"));
