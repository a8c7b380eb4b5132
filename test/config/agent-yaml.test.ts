import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile, errorsOf, MODEL, specOf, warningsOf, withYaml } from "./folder.ts";

test("a model is all that an agent needs", () => {
  expect(compile(withYaml(""))).toMatchObject({
    diagnostics: [],
    spec: {
      model: "anthropic/claude-haiku-4-5",
      max_output_tokens: 4000,
      max_steps: 25,
      max_concurrent_runs: 1,
      budget: { per_run_usd: 5, daily_usd: null, daily_action: "skip", monthly_action: "skip", warn_at: [0.5, 0.8] },
      permission_mode: "edit",
      builtin_tools: ["read_file", "atomic_capture", "write_file", "search_memory"],
      write_paths: ["memory/", "workspace/", "journal/", "wiki/", "output/"],
      max_delegation_depth: 1,
      persona: "",
    },
  });
});

test("null is no cap, and zero is a cap", () => {
  const { budget } = specOf(withYaml("budget: {per_run_usd: null, daily_usd: 0}"));
  expect(budget).toMatchObject({ per_run_usd: null, daily_usd: 0 });
});

describe("a typo never lifts a cap", () => {
  test.each([
    ["budget:\n  dayly_usd: 1", /:3: .*did you mean `daily_usd`\?/],
    ["budget:\n  dailyUSD: 1", /:3: .*did you mean `daily_usd`\?/],
    ["daily_usd: 1", /:2: .*`daily_usd` under `budget`/],
    ["budget:\n  max_steps: 1", /:3: .*`max_steps` at the top level/],
    ["Budget: {daily_usd: 1}", /:2: .*did you mean `budget`/],
    ["budget:\n  daily_usd:", /:3: `budget.daily_usd` has no value/],
    ["budget:\n  daily_usd: # later", /:3: .*has no value/],
    ["budget: {daily_usd}", /has no value/],
    ["budget:\n  daily_usd: 1\n  daily_usd: 9", /:4: .*written twice/],
    ["---\nbudget: {daily_usd: 1}", /:2: .*second YAML document/],
    ["budget:\n\tdaily_usd: 1", /:3: .*tabs/],
    ["budget: {daily_usd: 1,50}", /Unknown key `50`/],
    ["budget: {daily_usd: !!binary aGk=}", /not valid YAML/],
    ["budget: {daily_action: skipp}", /did you mean `skip`/],
    ["budget:\n  daily_action: fallback", /:3: .*needs a `fallback_model`/],
    ["budget: {warn_at: [50, 80]}", /share of the cap/],
    ["budget: {ceiling_multiple: 0.5}", /ceiling_multiple/],
    ["__proto__: {budget: 1}", /:2: .*__proto__/],
    ["schedule: {}", /:2: .*did you mean `schedules`/],
    ["max_concurrent_runs: 257", /256/],
    ["fallback_model: llama3", /names no provider/],
  ])("%j is refused", (text, error) => expect(errorsOf(withYaml(text))).toMatch(error));

  test.each(["$5", "1,50", '"5"', "-1", ".nan", ".inf", "true", "1e9"])("%s is not an amount", (amount) => {
    expect(errorsOf(withYaml(`budget:\n  daily_usd: ${amount}`))).toMatch(/^agent.yaml:3: .*plain number/);
  });

  test("with any one character dropped or changed in the keys, the cap holds or the file is refused", async () => {
    const text = "budget:\n  daily_usd:";
    const edit = fc.tuple(fc.nat(text.length - 1), fc.constantFrom("", ..."abZ_- :\n\t[{*&!|>'"));
    const property = fc.property(edit, ([at, typed]) => {
      const { spec } = compile(withYaml(`${text.slice(0, at)}${typed}${text.slice(at + 1)} 1\n`));
      return spec === null || spec.budget.daily_usd === 1;
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("a file made to exhaust the reader is an error", () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join("\n");
  test.each([
    ["an alias bomb", `k0: &k0 x\n${bomb}`, /aliases expand/],
    ["an alias of itself", "a: &a [*a]", /nested more/],
    ["deep brackets", `a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, /nested more/],
    ["deep lists", `a:\n ${"- ".repeat(20_000)}x\nb: 1`, /nested more/],
    ["thousands of keys", Array.from({ length: 15_000 }, (_, n) => `k${n}:`).join("\n"), /has no value/],
  ])("%s", (_, text, error) => expect(errorsOf(withYaml(text))).toMatch(error));
});

test("anchors and aliases work within bounds", () => {
  expect(specOf(withYaml("budget: {daily_usd: &cap 2, monthly_usd: *cap}")).budget.monthly_usd).toBe(2);
});

describe("file names", () => {
  test.each(["agent.yml", "Agent.YAML"])("%s works like agent.yaml, under its own name", (path) => {
    expect(specOf({ [path]: MODEL })).toEqual(specOf(withYaml("")));
    expect(errorsOf({ [path]: `${MODEL}max_step: 1` })).toContain(`${path}:2:`);
  });

  test.each(["agent.yml", "agent.yaml.txt", "agent.json", "models.md", "tools.yaml"])("%s is never ignored", (path) => {
    expect(errorsOf(withYaml("", { [path]: MODEL }))).toContain(`${path}::`);
  });
});

describe("models", () => {
  test("a folder with no model is refused", () => expect(errorsOf({})).toMatch(/^agent.yaml:: The agent has no model/));

  test("a warning about a model points to its line", () => {
    const files = withYaml("helper_model: a/x\nsubagents:\n  s:\n    instructions: Go.\n    model: a/y");
    const checkModel = (model) => (model.startsWith("a/") ? `${model} is unpriced` : undefined);
    expect(warningsOf(files, { checkModel })).toBe("agent.yaml:2: a/x is unpriced\nagent.yaml:6: a/y is unpriced");
  });

  test("a scripted model needs a valid script", () => {
    const folder = (script) => ({ "agent.yaml": "model: scripted/demo", ...script });
    const script = "replies:\n  - turns:\n      - text: Hello";
    expect(specOf(folder({ "scripted/demo.yaml": script })).scripts.demo.replies[0].turns).toEqual([{ text: "Hello" }]);
    expect(errorsOf(folder({ "scripted/demos.yaml": script }))).toMatch(/:1: .*did you mean `scripted\/demos`/);
    const misspelt = folder({ "scripted/demo.yaml": script.replace("text", "txt") });
    expect(errorsOf(misspelt)).toMatch(/demo.yaml:3: .*did you mean `text`/);
  });
});

test("a delegate that is the agent itself is a warning", () => {
  expect(warningsOf(withYaml("delegates: [ada, bo]"))).toMatch(/:2: .*itself/);
});

test("paths become prefixes, and a read-only one that would protect nothing is refused", () => {
  const spec = specOf(withYaml("write_paths: [./memory, out/**, a/plan.md, ../up]\nread_only_paths: [memory\\core]"));
  expect(spec).toMatchObject({ write_paths: ["memory/", "out/", "a/plan.md"], read_only_paths: ["memory/core/"] });
  expect(errorsOf(withYaml("read_only_paths: [/memory/]"))).toMatch(/outside/);
  expect(errorsOf(withYaml("read_only_paths: [memory/user_*.md]"))).toMatch(/pattern/);
  expect(warningsOf(withYaml("write_paths: [persona]"))).toMatch(/never writes `persona\/`/);
  expect(warningsOf(withYaml("write_paths: [out]"))).toMatch(/every capture will fail/);
});

test("fences and no-break spaces in pasted YAML are reported", () => {
  expect(errorsOf({ "agent.yaml": "```yaml\nmodel: claude-haiku-4-5\n```\n" })).toMatch(
    /^agent.yaml:1: .*Markdown fence/,
  );
  expect(compile(withYaml("budget:\n  daily_usd:\u00a01")).diagnostics).toContainEqual(
    expect.objectContaining({ line: 3, message: expect.stringContaining("no-break space") }),
  );
});
