/** Writes the sandbox's engine, which is not committed. Whatever bundles or checks the Worker runs this first. */
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cached, exclusively, FILE_CLOCK_LAG_MS } from "../../src/cli/dev/cache.ts";
import { writeAtomically } from "../../src/cli/files.ts";
import { ROOT } from "../../src/cli/paths.ts";

export const ENGINE_FILE = join(ROOT, "src/features/sandbox/quickjs.wasm");

const { resolve } = createRequire(import.meta.url);
const INPUTS = ["./meter.ts", "@jitl/quickjs-wasmfile-release-sync/wasm", "wabt", "watr"].map((name) => resolve(name));

/** Leaves a file that is up to date untouched, so that the bundles made from it stay valid. */
export async function writeEngine(file = ENGINE_FILE): Promise<void> {
  const engine = await cached(["sandbox engine", ROOT], async () => {
    const { meteredEngine } = await import("./meter.ts");
    return { value: await meteredEngine(), inputs: INPUTS };
  });
  await exclusively(file, async () => {
    if (existsSync(file) && readFileSync(file).equals(engine)) return;
    writeAtomically(file, engine);
    chmodSync(file, 0o644);
    // A bundle is not cached if one of its inputs is newer than this.
    await sleep(2 * FILE_CLOCK_LAG_MS);
  });
}

if (import.meta.main) await writeEngine();
