import { expect, test } from "vitest";
import { z } from "zod";
import { withDeadline } from "../../../src/worker/deadline.ts";
import { adaptPlugins } from "../../../src/worker/embed/plugin.ts";
import { adaptProvider } from "../../../src/worker/embed/provider.ts";
import { adaptTool } from "../../../src/worker/embed/tool.ts";

const run = () => {};
const TOOL = { description: "Does it.", input: z.object({}), run };
const PLUGIN = { name: "guard", hooks: { before_tool: run } };

test.each([
  ["read_file", {}, /the tool read_file: .*built-in/],
  ["a__b", {}, /MCP servers and runners/],
  ["a b", {}, /letters, digits/],
  ["pay", { risk: "readonly" }, /the tool pay: risk/],
  ["pay", { idempotant: true }, /idempotant/],
  ["pay", { run: undefined }, /run/],
  ["pay", { input: { type: "object" } }, /must be a schema/],
  ["pay", { input: z.string() }, /use z.object/],
  ["pay", { input: z.object({ at: z.date() }) }, /the tool pay: input: Date/],
])("the tool %s with a mistake fails the start (%#)", (name, change, message) => {
  expect(() => adaptTool(name, { ...TOOL, ...change })).toThrow(message);
});

test.each([
  [[{ name: "guard", hooks: { beforeTool: run } }], /plugins\[0\].*beforeTool/],
  [[{ name: "guard", before_tool: run }], /hooks/],
  [[{ name: "guard", hooks: {} }], /at least one/],
  [[PLUGIN, PLUGIN], /two are named guard/],
])("plugins with a mistake fail the start (%#)", (plugins, message) => {
  expect(() => adaptPlugins(plugins)).toThrow(message);
});

test("a provider's price is checked as one in the settings is", () => {
  expect(() => adaptProvider("acme", { call: run, prices: { big: { input: -1, output: 1 } } })).toThrow(/big.input/);
});

test("a plugin that never answers fails at its time limit, and its signal aborts", async () => {
  let told: AbortSignal;
  const hang = (_, { signal }) => {
    told = signal;
    return new Promise(() => {});
  };
  const ask = adaptPlugins([{ name: "slow", hooks: { run_start: hang }, timeoutS: 0.001 }])
    .bind({})
    .get("slow");
  await expect(ask({ hook: "run_start" }, { key: "k", signal: new AbortController().signal })).rejects.toThrow(/limit/);
  expect(told.aborted).toBe(true);
});

test("nothing is started for a run that has been cancelled", async () => {
  await expect(withDeadline({ signal: AbortSignal.abort(new Error("Gone.")) }, expect.unreachable)).rejects.toThrow(
    "Gone.",
  );
});
