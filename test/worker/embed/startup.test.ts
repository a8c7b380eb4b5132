import { builtinModules } from "node:module";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { bundle, WORKER_BUILD } from "../../../src/cli/dev/bundle.ts";
import { ROOT, WORKER_MAIN } from "../../../src/cli/paths.ts";

/** Every isolate compiles and evaluates these within its one second. Load any other with `await import()`. */
const AT_START = [
  "@eslint-community/regexpp",
  "@js-sdsl/ordered-set",
  "croner",
  "diff",
  "drizzle-orm",
  "eventsource-parser",
  "fast-json-stable-stringify",
  "fastest-levenshtein",
  "lru-cache",
  "p-limit",
  "p-map",
  "standardwebhooks",
  "tiny-merge-patch",
  "typebox",
  "yaml",
  "yocto-queue",
  "zod",
];

test("a start loads only the libraries that every agent needs, and none of the API's routes", async () => {
  const { metafile } = await build({
    ...WORKER_BUILD,
    entryPoints: { main: WORKER_MAIN },
    absWorkingDir: ROOT,
    outdir: "out",
    bundle: true,
    splitting: true,
    format: "esm",
    external: ["cloudflare:*", "node:*", ...builtinModules],
    write: false,
    metafile: true,
  });
  const chunks = new Set(["out/main.js"]);
  for (const chunk of chunks) {
    for (const { path, kind, external } of metafile.outputs[chunk].imports)
      if (kind === "import-statement" && !external) chunks.add(path);
  }
  const files = [...chunks].flatMap((chunk) => Object.keys(metafile.outputs[chunk].inputs));
  const packages = new Set(files.flatMap((file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []));

  expect([...packages].sort()).toEqual(AT_START);
  expect(
    files.filter((file) => /^src\/(worker\/(http|routes)\/|contract\/routes|features\/.*routes\.ts)/.test(file)),
  ).toEqual([]);
});

test("what is loaded later is in modules of its own, which a start does not even compile", async () => {
  const [main, ...others] = (await bundle(WORKER_MAIN)).modules.map(({ contents }) => contents.length);
  expect(main).toBeLessThan(others.reduce((sum, length) => sum + length) / 4);
});
