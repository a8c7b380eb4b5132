import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENGINE_FILE, writeEngine } from "../../../scripts/sandbox/generate.ts";
import { meteredEngine } from "../../../scripts/sandbox/meter.ts";
import { like, resultsOfCalls } from "../../core/tools/calling.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";

const holdfast = await sharedHoldfast();
const coder = (files = {}) => holdfast.agent({ tools: ["run_code"] }, "OK.", files);
const run = async (...programs) => resultsOfCalls(await coder(), ...programs.map((code) => ["run_code", { code }]));

test("code gives what it logs and its last value, however a model ends it", async () => {
  const programs = {
    "const n = 1234; n * 5678": "7006652",
    "console.log('é', {a: [1]}); await Promise.resolve('語🙂')": 'é {"a":[1]}\n語🙂',
    "return new Map([['big', 2n ** 70n]])": '{"big":"1180591620717411303424"}',
    "0 / 0": "NaN",
    "let quiet": like(/no value/),
    "console.log('so far'); null.x": like(/^tool_failed.*TypeError.*code:1.*so far/s),
    "\nlet = (": like(/^tool_failed.*SyntaxError.*line 2/),
    "new Promise(() => {})": like(/nothing will settle/),
  };
  expect(await run(...Object.keys(programs))).toEqual(Object.values(programs));
});

test("code has no network, no modules, and nothing from an earlier call", async () => {
  const agent = await coder();
  await resultsOfCalls(agent, ["run_code", { code: "globalThis.left = 1" }]);
  const code =
    "[typeof left, typeof fetch, typeof require, typeof process, await import('fs').catch(() => 'none')].join()";
  expect(await resultsOfCalls(agent, ["run_code", { code }])).toEqual(["undefined,undefined,undefined,undefined,none"]);
});

test("code reads the files that it is given", async () => {
  const agent = await coder({ "workspace/q/1.csv": "\uFEFF1,2", "workspace/q/2.csv": "3,4", "wiki/a.md": "5" });
  const code = "Object.values(files).join().split(',').reduce((sum, n) => sum + JSON.parse(n), 0)";
  const outputs = await resultsOfCalls(
    agent,
    ["run_code", { code, files: ["workspace/q/", "./wiki/a.md"] }],
    ["run_code", { code, files: ["b.md"] }],
  );
  expect(outputs).toEqual(["15", like(/^not_found/)]);
});

test.each([
  [
    "a loop that catches its interruption",
    "const spin = async () => { while (true) {} }; while (true) spin()",
    /time limit/,
  ],
  [
    "a short loop over slow built-ins",
    "const text = 'x'.repeat(1e6); for (let n = 0; n < 2000; n++) text.indexOf('y')",
    /time limit/,
  ],
  [
    "a loop of one operator on huge values",
    "const a = 'x'.repeat(4e6), b = 'x'.repeat(4e6); while (a === b);",
    /time limit/,
  ],
  ["endless recursion", "const f = () => f() + 1; f()", /stack overflow/],
  ["endless nesting", "JSON.parse('['.repeat(1e5))", /stack/],
  ["endless allocation", "const all = []; while (true) all.push(new ArrayBuffer(1e6))", /out of memory/],
])("%s ends as an error, and the next program runs", async (_, code, cause) => {
  expect(await run(code, "6 * 7")).toEqual([like(cause), "42"]);
});

test("the engine that is bundled is the published one with the meter added", async () => {
  expect(readFileSync(ENGINE_FILE).equals(await meteredEngine())).toBe(true);
});

test("an engine that is missing or outdated is written, and a current one is left untouched", async () => {
  const dir = scratch({ "outdated.wasm": "old" });
  for (const file of [join(dir, "missing.wasm"), join(dir, "outdated.wasm")]) {
    await writeEngine(file);
    expect(readFileSync(file).equals(readFileSync(ENGINE_FILE))).toBe(true);

    const { ino, ctimeMs } = statSync(file);
    await writeEngine(file);
    expect(statSync(file)).toMatchObject({ ino, ctimeMs });
  }
});
