import type { Evaluated, Program } from "./quickjs.ts";

/**
 * Runs JavaScript that can reach nothing but its `globals`. Gives the value of its last expression, awaited, as JSON
 * data. Throws `tool_failed` if it throws or passes a limit.
 */
export async function evaluate(program: Program): Promise<Evaluated> {
  const [{ runProgram }, { default: wasm }] = await Promise.all([import("./quickjs.ts"), import("./quickjs.wasm")]);
  return runProgram(program, wasm);
}
