import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { buildBundles, EXTERNAL, FOR_NODE } from "../../scripts/build/bundles.ts";
import { scratch } from "../support/scratch.ts";

test("every package that the bundles leave out is installed with them", () => {
  expect(Object.keys(manifest.dependencies)).toEqual(expect.arrayContaining(EXTERNAL));
});

test("a bundle for Node may have a dynamic import of Wasm that it never runs", async () => {
  const dir = scratch({
    "package.json": '{"type": "module"}',
    "main.ts": 'export const load = () => import("./engine.wasm"); console.log("started");',
    "engine.wasm": Buffer.from("0061736d01000000", "hex"),
  });
  await buildBundles([{ ...FOR_NODE, entryPoints: [join(dir, "main.ts")], outdir: join(dir, "out") }]);

  expect((await promisify(execFile)(process.execPath, [join(dir, "out/main.js")])).stdout).toBe("started\n");
});
