import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions } from "esbuild";
import type { V4ModuleDefinition } from "miniflare";
import { messageOf } from "../../contract/errors.ts";
import { CommandError } from "../command-error.ts";
import { IS_INSTALLED, ROOT } from "../paths.ts";
import { cached } from "./cache.ts";

const MAIN_MODULE = "worker";
/** Only a checkout has this script and its tools. An installed package contains the built engine. */
const ENGINE_SCRIPT = pathToFileURL(resolve(ROOT, "scripts/sandbox/generate.ts")).href;

/** CommonJS packages `require` Node's built-ins, which an ES module can only do through this. */
const REQUIRE_SHIM = `import { createRequire as __createRequire } from "node:module"; const require = __createRequire("/");`;

export const WORKER_BUILD = {
  target: "es2024",
  conditions: ["workerd", "worker", "browser"],
  loader: { ".sql": "text", ".wasm": "copy" },
} satisfies BuildOptions;

export interface Bundle {
  modulesRoot: string;
  /** The main module comes first. */
  modules: V4ModuleDefinition[];
}

/** Bundles a Worker's modules and Wasm files. Dynamic imports are split off, so workerd compiles them on demand. */
export async function bundle(main: string): Promise<Bundle> {
  if (!IS_INSTALLED) await (await import(ENGINE_SCRIPT)).writeEngine();
  const modulesRoot = dirname(resolve(main));

  return cached(["bundle", resolve(main)], async () => {
    const { build } = await import("esbuild");
    const { builtinModules } = await import("node:module");
    const { outputFiles, metafile } = await build({
      ...WORKER_BUILD,
      entryPoints: [{ in: resolve(main), out: MAIN_MODULE }],
      absWorkingDir: modulesRoot,
      outdir: ".",
      splitting: true,
      // Reading the code takes half of the startup time. Names are kept, for stack traces and profiles.
      minifyWhitespace: true,
      bundle: true,
      write: false,
      metafile: true,
      format: "esm",
      external: ["cloudflare:*", "node:*", ...builtinModules],
      banner: { js: REQUIRE_SHIM },
      logLevel: "silent",
    }).catch((error: unknown) => {
      throw new CommandError(`The Worker does not build. ${messageOf(error)}`);
    });

    const isMain = ({ path }: V4ModuleDefinition) => basename(path) === `${MAIN_MODULE}.js`;
    const modules = outputFiles
      .map(({ path, text, contents }): V4ModuleDefinition => {
        return path.endsWith(".js")
          ? { type: "ESModule", path, contents: text }
          : { type: "CompiledWasm", path, contents: new Uint8Array(contents) };
      })
      .sort((a, b) => Number(isMain(b)) - Number(isMain(a)));
    // esbuild lists the modules that a package's `browser` field empties as "(disabled):NAME".
    const sources = Object.keys(metafile.inputs).filter((path) => !path.startsWith("(disabled):"));
    const inputs = [import.meta.filename, ...sources.map((path) => resolve(modulesRoot, path))];
    return { value: { modulesRoot, modules }, inputs };
  });
}
