import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  type EmscriptenModuleLoaderOptions,
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
} from "quickjs-emscripten-core";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { KIB, MIB } from "../../contract/limits.ts";
import { PRELUDE } from "./prelude.ts";

export interface Program {
  code: string;
  /** JSON values that the code sees as global variables. */
  globals?: Record<string, unknown>;
  /** Texts that it sees as `files[path]`. They can be far larger than `globals`. */
  files?: Record<string, string>;
}

export interface Evaluated {
  value: unknown;
  /** The code's `console` output. */
  printed: string;
}

const WASM_PAGE_BYTES = 64 * KIB;
/** The least that this build of QuickJS starts with. */
const START_BYTES = 16 * MIB;
/** A Worker has 128 MB in all. QuickJS's own memory limit does not hold, but a Wasm memory's maximum does. */
const MEMORY_BYTES = 48 * MIB;
const STACK_BYTES = 128 * KIB;
/** QuickJS ticks once per 10,000 calls and loop iterations. Ticks are counted since Workers freeze the clock. */
const MAX_TICKS = 5000;
/** Iterations of the engine's own loops, which also meters work inside one step. See scripts/sandbox/meter.ts. */
const FUEL = 500_000_000n;
const MAX_TIME_MS = 5000;
const TIME_LIMIT_MESSAGE = "It ran past its time limit.";
const MAX_PRINTED_CHARS = MIB;
const MAX_GLOBALS_BYTES = 8 * MIB;
const CHUNK_CHARS = 64 * KIB;

/** QuickJS's flag for a script with top-level `await`, which then gives a promise of `{value}`. */
const ASYNC_SCRIPT = 1 << 7;

/** Each program gets its own Wasm instance, which is then discarded: nothing leaks, and no handle needs freeing. */
export async function runProgram(
  { code, globals = {}, files = {} }: Program,
  wasmModule: WebAssembly.Module,
): Promise<Evaluated> {
  const input = JSON.stringify({ globals, paths: Object.keys(files) });
  if (Buffer.byteLength(input) > MAX_GLOBALS_BYTES)
    throw new HoldfastError("tool_failed", `The code's data is larger than ${MAX_GLOBALS_BYTES / MIB} MiB.`);

  let ticks = 0;
  let deadline = Infinity;
  const { engine, fuel } = await startEngine(wasmModule, () => {
    if (ticks > MAX_TICKS || Date.now() > deadline) throw new Error(TIME_LIMIT_MESSAGE);
  });
  const vm = engine.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: () => void ticks++ }).newContext();
  deadline = Date.now() + MAX_TIME_MS;

  let printed = "";
  const print = vm.newFunction("print", (line) => {
    if (printed.length > MAX_PRINTED_CHARS) return;
    printed += `${JSON.parse(vm.getString(line))}\n`;
    if (printed.length > MAX_PRINTED_CHARS)
      printed = `${printed.slice(0, MAX_PRINTED_CHARS)}\n[The rest of the log is left out.]\n`;
  });
  const texts = Object.values(files);
  const readChunk = vm.newFunction("readChunk", (file, chunk) => {
    const from = vm.getNumber(chunk) * CHUNK_CHARS;
    return vm.newString(JSON.stringify(texts[vm.getNumber(file)]?.slice(from, from + CHUNK_CHARS)));
  });
  try {
    const prelude = vm.evalCode(PRELUDE, "sandbox").unwrap();
    const finish = vm.callFunction(prelude, vm.undefined, vm.newString(input), print, readChunk).unwrap();
    const result = vm.callFunction(finish, vm.undefined, start(vm, code)).unwrap();
    vm.runtime.executePendingJobs().unwrap();

    const state = vm.getPromiseState(result);
    if (state.type === "pending") throw new Error("It waits for a promise that nothing will settle.");
    if (state.type === "rejected") throw new Error(vm.getString(state.error).trim());
    return { value: JSON.parse(vm.getString(state.value)).value, printed };
  } catch (error) {
    const cause = fuel.value < 0n ? TIME_LIMIT_MESSAGE : messageOf(error);
    throw new HoldfastError("tool_failed", `The code failed. ${cause}${printed && `\nIt had printed:\n${printed}`}`);
  }
}

/**
 * `check` runs whenever the engine calls out, as it does at each tick. What it throws unwinds the engine itself.
 * QuickJS's own interruption is not enough: an async function turns it into a rejection, and its caller loops on.
 */
async function startEngine(wasmModule: WebAssembly.Module, check: () => void) {
  let fuel: WebAssembly.Global | undefined;
  const checked = (imported: WebAssembly.ImportValue): WebAssembly.ImportValue => {
    if (typeof imported !== "function") return imported;
    return (...values: unknown[]) => {
      check();
      return imported(...values);
    };
  };
  const wasmMemory = new WebAssembly.Memory({
    initial: START_BYTES / WASM_PAGE_BYTES,
    maximum: MEMORY_BYTES / WASM_PAGE_BYTES,
  });
  const emscriptenModule: EmscriptenModuleLoaderOptions = {
    instantiateWasm(imports, onReady) {
      for (const group of Object.values(imports))
        for (const [name, imported] of Object.entries(group)) group[name] = checked(imported);
      const instance = new WebAssembly.Instance(wasmModule, imports);
      if (instance.exports.fuel instanceof WebAssembly.Global) {
        fuel = instance.exports.fuel;
        fuel.value = FUEL;
      }
      onReady(instance);
      return instance.exports;
    },
  };
  const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory, emscriptenModule }));
  if (!fuel) throw new Error("The sandbox's engine has no meter. Run `npm run sandbox`.");
  return { engine, fuel };
}

/** Models often end with `return`, as if the code were a function's body. It is then run as one. */
function start(vm: QuickJSContext, code: string): QuickJSHandle {
  const script = vm.evalCode(code, "code", ASYNC_SCRIPT);
  if (!script.error) return script.value;
  const { name, message, lineNumber } = vm.dump(script.error) ?? { name: "InternalError", message: "out of memory" };
  if (message === "return not in a function") return start(vm, `(async () => {${code}\n})()`);
  throw new Error(`${name}: ${message}${lineNumber ? `, in line ${lineNumber}` : ""}`);
}
