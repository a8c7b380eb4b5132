import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import loadWabt from "wabt";
import { compile } from "watr";

const PUBLISHED = createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm");

/** Copying 32 bytes in bulk takes about as long as one turn of a loop. */
const BYTES_A_UNIT_LOG2 = 5;

const GLOBALS = `(global $fuel (export "fuel") (mut i64) (i64.const 0)) (global $length (mut i32) (i32.const 0))`;
const burn = (units: string) => `(global.set $fuel (i64.sub (global.get $fuel) ${units}))`;
const TRAP_IF_EMPTY = "(if (i64.lt_s (global.get $fuel) (i64.const 0)) (then unreachable))";
const TURN = `${burn("(i64.const 1)")} ${TRAP_IF_EMPTY}`;
/** The length is on top of the stack, and is put back. */
const BULK = `global.set $length
  ${burn(`(i64.extend_i32_u (i32.shr_u (global.get $length) (i32.const ${BYTES_A_UNIT_LOG2})))`)}
  global.get $length`;

/**
 * The published build of QuickJS, changed so that each of its own loops and bulk copies burns the exported global
 * `fuel`, and it traps when none is left. QuickJS counts only a program's steps, and one step can walk megabytes.
 */
export async function meteredEngine(): Promise<Uint8Array> {
  const wabt = await loadWabt();
  const metered = wabt
    .readWasm(readFileSync(PUBLISHED), {})
    .toText({})
    .replace(/^ +/gm, "")
    .replace(/^loop\b.*/gm, (loop) => `${loop}\n${TURN}`)
    .replace(/^memory\.(copy|fill)\b/gm, (bulk) => `${BULK} ${bulk}`)
    // Last, so that the engine's own globals keep their numbers.
    .replace(/\)\s*$/, () => `\n${GLOBALS})`);
  // Wabt's own assembler does not finish on this module.
  return compile(metered);
}
