import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile, errorsOf, specOf, warningsOf, withYaml } from "./folder.ts";

const HEAD = "## Default model\n**`claude-haiku-4-5`**\n";
const fenced = (yaml, tag = "yaml") => `${HEAD}\`\`\`${tag}\n${yaml}\n\`\`\`\n`;
const guarded = (...lines) => ({ "model.md": fenced(["cost_guardrails:", ...lines].join("\n  ")) });
const withTools = (text, yaml = "") => withYaml(yaml, { "tools.md": text });

const VAULT = {
  "persona/USER.md": "Bo keeps bees.\n",
  "persona/habits.md": "Rises early.\n",
  "persona/IDENTITY.md": "Ada, a beekeeper's clerk.\n",
  "goal.md": "Count the hives.\n",
  "model.md": `${guarded("enabled: yes", "daily_cap_usd: 0.25", "daily_cap_action: fallback")["model.md"]}
## Fallback (when needed)

gpt-4o-mini, which is cheap

| Max output per turn | 1,500 tokens |`,
  "tools.md": `## Read paths
- \`~/agents/ada/\` — all of it
## Write Paths (mine)
- \`~/agents/ada/memory/\` — notes
  * ~/agents/ada/output (reports)
- ~/agents/shed/wiki/
## Read-only
- memory/user_bo.md -- settled
## Tool classification
- \`atomic_capture\`: high_risk — ask first`,
  "roster.md": "## Delegate to\n- `scout`, finds swarms\n  - only in summer\n- Baker: bakes\n## Others\n- nobody-else",
  "skills/honey/SKILL.md": "---\nname: honey\ndescription: >\n  Extracts\n  honey\n---\nSpin it.",
};

test("a vault compiles with no agent.yaml", () => {
  expect(specOf(VAULT)).toMatchObject({
    model: "anthropic/claude-haiku-4-5",
    fallback_model: "openai/gpt-4o-mini",
    max_output_tokens: 1500,
    budget: { daily_usd: 0.25, daily_action: "fallback", monthly_usd: null, per_run_usd: 5 },
    write_paths: ["memory/", "output/"],
    read_only_paths: ["memory/user_bo.md"],
    tool_risks: { atomic_capture: "high_risk" },
    delegates: ["scout", "baker"],
    skills: [{ name: "honey", description: "Extracts honey", path: "skills/honey/SKILL.md" }],
  });
  expect(warningsOf(VAULT)).toMatch(/^tools.md:6: `~\/agents\/shed\/wiki\/` is outside[^\n]*$/);
});

test("the persona follows the instructions, in the format's order", () => {
  const { persona } = specOf({ ...VAULT, "agent.yaml": "instructions: Be brief." });
  const order = ["Be brief.", "# IDENTITY.md", "# USER.md", "# habits.md", "# goal.md", "# tools.md"];
  expect(persona.match(/^(Be brief.|# \S+\.md)$/gm)).toEqual(order);
});

test("line endings, byte order marks, letter case and the agent's name change nothing", () => {
  const saved = (change) => Object.fromEntries(Object.entries(VAULT).map(([path, text]) => change(path, text)));
  const spec = specOf(VAULT);
  expect(specOf(saved((path, text) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]))).toEqual(spec);
  expect(specOf(VAULT, { name: "other" })).toEqual(spec);
  const shouted = saved((path, text) => [path.toUpperCase(), text.replace(/^#.*/gm, (line) => line.toUpperCase())]);
  expect(specOf(shouted)).toEqual({ ...spec, persona: expect.any(String), skills: [expect.any(Object)] });
});

test("agent.yaml wins with a warning, and a cap that only the vault sets holds", () => {
  const files = { ...VAULT, "agent.yaml": "model: gpt-4o\nbudget: {monthly_usd: 3, daily_action: wait}" };
  const budget = { daily_usd: 0.25, daily_action: "wait", monthly_usd: 3, monthly_action: "skip" };
  expect(specOf(files)).toMatchObject({ model: "openai/gpt-4o", budget });
  expect(warningsOf(files)).toMatch(/model.md:2: agent.yaml sets `model`.*\nmodel.md:7: .*`budget.daily_action`/);
});

describe("model.md", () => {
  test.each(["None", "N/A", "_None._", "Use the cheap one", "## Next"])("%j is not a model", (prose) => {
    const provider = "provider: local\n";
    expect(errorsOf({ "model.md": `${provider}## Default model\n${prose}` })).toMatch(/^model.md:\d: .*no model/);
    expect(specOf({ "model.md": `${provider}${HEAD}## Fallback\n${prose}` }).fallback_model).toBeUndefined();
  });

  test("a provider line qualifies the model", () => {
    expect(specOf({ "model.md": "## Default model\n`llama3:8b`.\n\nprovider: local" }).model).toBe("local/llama3:8b");
  });

  test.each([
    ["Max output: 2k", 2000],
    ["max output 2 500 tokens.", 2500],
    ["## Max output\n\n800.", 800],
  ])("%j is read", (text, tokens) => expect(specOf({ "model.md": HEAD + text }).max_output_tokens).toBe(tokens));

  test.each(["4.000", "0", "1,5"])("a limit of %s is refused", (written) => {
    expect(errorsOf({ "model.md": `${HEAD}Max output: ${written}` })).toMatch(/:3: .*clear number/);
  });

  test.each([
    [["enabled: true", "daily_cap_usd: 0"], { daily_usd: null }, /0 means no cap/],
    [["enabled: false", "daily_cap_usd: 1"], { daily_usd: null }, /:5: .*not enforced/],
    [["enabled: true", "daily_cap_action: fallback"], { daily_action: "skip" }, /acts as `skip`/],
    [["enabled: true", "monthly_cap_usd: 9"], { monthly_usd: 9, monthly_action: "alert" }, /past this cap/],
    [["enabled: true", "alert_channel: telegram"], {}, /alert_channel/],
  ])("guardrails %j warn", (lines, budget, warning) => {
    expect(specOf(guarded(...lines)).budget).toMatchObject(budget);
    expect(warningsOf(guarded(...lines))).toMatch(warning);
  });

  const block = "cost_guardrails:\n  enabled: true\n  daily_cap_usd: 1";
  test.each([
    [fenced(block.replace("daily", "dialy")), /:6: .*did you mean `daily_cap_usd`/],
    [fenced(block.replace("guardrails", "guardrail")), /:4: .*did you mean `cost_guardrails`/],
    [fenced(block.replace("  daily", "daily")), /:6: .*indent it/],
    [fenced(block.replace("  daily", " daily")), /:6: .*not valid YAML/],
    [fenced(block.replace(" 1", "")), /:6: .*has no value/],
    [fenced(block.replace(" 1", " $1")), /:6: .*plain number/],
    [fenced(block.replace("true", "ture")), /:5: .*did you mean `true`/],
    [fenced(block.replace("  enabled: true\n", "")), /:4: .*no `enabled`/],
    [fenced("limits:\n  cost_guardrails: {enabled: true}"), /:5: .*top level/],
    [fenced("budget: {daily_usd: 1}"), /:4: .*not read here/],
    [fenced(block, ""), /:4: .*fence tagged yaml/],
    [HEAD + block, /:3: .*fence tagged yaml/],
    [fenced(block) + fenced(block), /:11: .*twice/],
  ])("a misplaced cap is refused: %j", (text, error) => expect(errorsOf({ "model.md": text })).toMatch(error));
});

describe("tools.md", () => {
  test.each([
    ["## Write paths\n- /home/bo/vaults/x/memory/\n- /home/bo/vaults/x/notes", ["memory/", "notes/"]],
    ["## Write paths\n- C:\\Users\\Bo\\agents\\ada\\wiki\\", ["wiki/"]],
    ["# TOOLS — Zed\n## Write paths\n- ~/agents/zed/", [""]],
    ["## Write paths\n- ~/agents/shared/memory/\n- ~/agents/ada/output/", ["output/"]],
    ["## Write paths\n- ~/agents/ada/../bo/memory/\n- /etc/", []],
    ["## Write paths\n- None", []],
  ])("%j writes to %j", (text, paths) => expect(specOf(withTools(text)).write_paths).toEqual(paths));

  test("a read-only section holds at any heading level", () => {
    const spec = specOf(withTools("## Write paths\n- memory/\n### 🔒 Read-only paths\n1. memory/core/"));
    expect(spec).toMatchObject({ write_paths: ["memory/"], read_only_paths: ["memory/core/"] });
  });

  test.each([
    ["## Tool classification\n- read_file: hihg_risk", /:2: .*did you mean `high_risk`/],
    ["## Tool classification\n- read_fiel: high_risk", /:2: .*did you mean `read_file`/],
    ["## Tool classification\n- read_file is high_risk", /not a classification/],
    ["## Tool classification\n| read_file | high_risk |", /list items/],
    ["## Tool classification\n- read_file: high_risk\n- read_file: read_only", /two classes/],
    ["## Tool clasification\n- read_file: high_risk", /:1: .*did you mean `Tool classification`/],
    ["## Read-only paths\nmemory/", /list items/],
    ["```\n## Read-only paths\n- memory/", /never closed/],
  ])("%j is refused", (text, error) => expect(errorsOf(withTools(text))).toMatch(error));

  test("a class applies to an HTTP tool unless agent.yaml gives it one", () => {
    const yaml = "http_tools: {a: {url: 'https://a.example'}, b: {url: 'https://a.example', risk: read_only}}";
    const files = withTools("## Tool classification\n- a: high_risk\n- b: high_risk\n- shell: high_risk", yaml);
    expect(specOf(files).tool_risks).toEqual({ a: "high_risk" });
    expect(warningsOf(files)).toMatch(/:3: agent.yaml sets `http_tools.b.risk`.*\n.*:4: .*no tool `shell`/);
  });
});

test.each([
  ["judges.md", /`allow`, `ask` and `deny`.*hooks/],
  ["mandates.md", /`allow`, `ask` and `deny`.*hooks/],
  ["policy.md", /settings/],
])("%s is refused, as it would not be enforced", (path, error) => {
  expect(errorsOf(withYaml("", { [path]: "Anything" }))).toMatch(error);
});

test.each([
  ["serve.md", "## Bind Port\n80", /^serve.md:: /],
  ["mcp.md", "# Servers\n## clock\nCommand: npx", /^mcp.md:2: .*`clock`.*stdio/],
  ["skills/x/SKILL.md", "---\nname: Not Legal\ndescription: d\n---", /:2: This skill is left out/],
  ["roster.md", "- scout", /names no agent/],
])("%s gets a warning", (path, text, warning) => expect(warningsOf(withYaml("", { [path]: text }))).toMatch(warning));

test("a persona too large to store is refused", () => {
  const pages = Array.from({ length: 9 }, (_, n) => [`persona/${n}.md`, "x".repeat(128_000)]);
  expect(errorsOf(withYaml("", Object.fromEntries(pages)))).toMatch(/more than 1 MiB/);
});

test("whatever is spliced into a vault, there is a spec exactly when there is no error", async () => {
  const noise = fc.string({ unit: fc.constantFrom(..."\n `#-:*&[{\"'|~/é1", "```", "---"), maxLength: 8 });
  const property = fc.property(fc.constantFrom(...Object.keys(VAULT)), fc.nat(250), noise, (path, at, text) => {
    const { spec, diagnostics } = compile({
      ...VAULT,
      [path]: VAULT[path].slice(0, at) + text + VAULT[path].slice(at),
    });
    return (spec === null) === diagnostics.some(({ severity }) => severity === "error");
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
