import { builtinModules } from "node:module";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { WORKER_BUILD } from "../../src/cli/dev/bundle.ts";
import { ROOT } from "../../src/cli/paths.ts";

/**
 * The `dependencies` that an installed package loads from node_modules: programs, and libraries whose types or objects
 * it shares with a user's code. The others are bundled, which loads faster and fixes their versions at the tested ones.
 */
export const EXTERNAL = ["@standard-schema/spec", "esbuild", "hono", "miniflare", "node", "wrangler", "ws", "zod"];

const SDK = { client: "src/sdk/client/index.ts", compose: "src/sdk/compose/index.ts" };

/** CommonJS packages `require` Node's built-ins. The names give way when another bundler reads this output. */
const requireFrom = (base: string) => ({
  js: `import { createRequire as __requireFrom } from "node:module"; const require = __requireFrom(${base});`,
});

export const SDK_FOR_WEB = { platform: "neutral", target: "es2022", entryPoints: SDK } satisfies BuildOptions;
export const SDK_FOR_NODE = {
  ...SDK_FOR_WEB,
  platform: "node",
  inject: ["scripts/build/websocket.js"],
} satisfies BuildOptions;

export const FOR_NODE = {
  platform: "node",
  target: "node24",
  // The command compiles folders with the Worker's features, but never runs the sandbox.
  loader: { ".wasm": "empty" },
  banner: requireFrom("import.meta.url"),
} satisfies BuildOptions;

/** Each folder is two below the package's root, as `src/cli` is. */
export const PACKAGE_BUNDLES: BuildOptions[] = [
  { ...SDK_FOR_WEB, outdir: "dist/web" },
  { ...FOR_NODE, ...SDK_FOR_NODE, outdir: "dist/node", entryPoints: { ...SDK, testing: "src/cli/testing/index.ts" } },
  {
    ...FOR_NODE,
    outdir: "dist/node",
    entryPoints: {
      cli: "src/cli/main.ts",
      launcher: "src/cli/testing/launcher.ts",
      "config-reader": "src/cli/dev/config-reader.ts",
    },
  },
  {
    ...WORKER_BUILD,
    outdir: "dist/worker",
    entryPoints: { worker: "src/index.ts", holdfast: "src/worker/embed/index.ts" },
    external: [...EXTERNAL, "cloudflare:*", "node:*", ...builtinModules],
    banner: requireFrom('"/"'),
  },
];

/** Builds the bundles, and gives the files that went into them. */
export async function buildBundles(bundles: BuildOptions[]): Promise<string[]> {
  const results = await Promise.all(
    bundles.map((options) =>
      build({
        absWorkingDir: ROOT,
        bundle: true,
        external: EXTERNAL,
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
