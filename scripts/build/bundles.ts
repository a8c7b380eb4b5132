import { builtinModules } from "node:module";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { WORKER_BUILD } from "../../src/cli/dev/bundle.ts";
import { ROOT } from "../../src/cli/paths.ts";

const ANYWHERE = { client: "src/sdk/client/index.ts", compose: "src/sdk/compose/index.ts" };

/** Every package that is not among the `dependencies` is bundled, so a user installs few and gets the tested ones. */
const INSTALLED = Object.keys(manifest.dependencies);

/** CommonJS packages `require` Node's built-ins. The names give way when another bundler reads this output. */
const requireFrom = (base: string) => ({
  js: `import { createRequire as __requireFrom } from "node:module"; const require = __requireFrom(${base});`,
});

/** Each folder is two below the package's root, as `src/cli` is. */
const BUNDLES: BuildOptions[] = [
  { outdir: "dist/web", platform: "neutral", target: "es2022", entryPoints: ANYWHERE },
  {
    outdir: "dist/node",
    platform: "node",
    target: "es2022",
    entryPoints: { ...ANYWHERE, testing: "src/cli/testing/index.ts" },
    inject: ["scripts/build/websocket.js"],
    banner: requireFrom("import.meta.url"),
  },
  {
    outdir: "dist/node",
    platform: "node",
    target: "node24",
    entryPoints: {
      cli: "src/cli/main.ts",
      launcher: "src/cli/testing/launcher.ts",
      "config-reader": "src/cli/dev/config-reader.ts",
    },
    banner: requireFrom("import.meta.url"),
  },
  {
    ...WORKER_BUILD,
    outdir: "dist/worker",
    entryPoints: { worker: "src/index.ts", holdfast: "src/worker/embed/index.ts" },
    external: [...INSTALLED, "cloudflare:*", "node:*", ...builtinModules],
    banner: requireFrom('"/"'),
  },
];

/** Builds the package's JavaScript, and gives the files that went into it. */
export async function buildBundles(): Promise<string[]> {
  const results = await Promise.all(
    BUNDLES.map((options) =>
      build({
        absWorkingDir: ROOT,
        bundle: true,
        external: INSTALLED,
        format: "esm",
        // The entries share chunks, so that a class such as `RunError` exists once, and an `import()` stays lazy.
        splitting: true,
        ...options,
        metafile: true,
      }),
    ),
  );
  return results
    .flatMap(({ metafile }) => Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)))
    .filter((path) => !path.startsWith("(disabled):"))
    .map((path) => join(ROOT, path));
}
