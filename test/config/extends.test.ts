import { expect, test } from "vitest";
import { mayWrite } from "../../src/config/paths.ts";
import { errorsOf, MODEL, specOf } from "./folder.ts";

const family = (parent, child, more = {}) => ({
  "inherited/base/agent.yaml": MODEL + parent,
  "agent.yaml": `extends: ../base\n${child}`,
  ...more,
});

test("a child changes what it names, and keeps its parent's other caps and every gate", () => {
  const spec = specOf(
    family(
      "instructions: Be kind.\nmax_steps: 3\nbudget: {daily_usd: 1, monthly_usd: 9}\ndeny: [write_file]",
      "instructions: Be brief.\nbudget: {daily_usd: 2}\ndeny: [read_file]",
    ),
  );
  expect(spec).toMatchObject({
    persona: "Be kind.\n\nBe brief.",
    max_steps: 3,
    budget: { daily_usd: 2, monthly_usd: 9 },
    deny: [{ tool: "write_file" }, { tool: "read_file" }],
  });
});

test("a named entry is replaced entirely, or removed with null", () => {
  const tools = `http_tools:\n  a: {url: "https://a.example", headers: {Key: "\${secrets.KEY}"}}\n  b: {url: "https://b.example"}`;
  expect(specOf(family(tools, "")).secret_entries).toHaveLength(1);

  const spec = specOf(family(tools, 'http_tools: {a: {url: "https://other.example"}, b: null}'));
  expect(Object.keys(spec.http_tools)).toEqual(["a"]);
  expect(spec.secret_entries).toEqual([]);
});

test("persona and skills are inherited file by file, and the agent cannot write them", () => {
  const spec = specOf(
    family("", 'write_paths: ["."]', {
      "inherited/base/persona/SOUL.md": "Parent's soul.",
      "inherited/base/persona/USER.md": "Parent's user.",
      "inherited/base/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Reads\n---\n",
      "persona/soul.md": "Own soul.",
    }),
  );
  expect(spec.persona).toMatch(/^# SOUL.md\n\nOwn soul.\s+# USER.md\n\nParent's user.$/);
  expect(spec.skills).toMatchObject([{ path: "inherited/base/skills/pdf/SKILL.md" }]);
  expect(mayWrite(spec, "inherited/base/skills/pdf/notes.txt")).toBe(false);
});

test("a mistake is reported in the file that has it", () => {
  expect(errorsOf(family("budget:\n  dayly_usd: 1", "budget: {monthly_usd: 1}"))).toMatch(
    /^inherited\/base\/agent.yaml:3: /,
  );
  expect(errorsOf(family("deny: [read_file]", "deny:\n  - write_file\n  - 'a b'"))).toMatch(/^agent.yaml:4: /);
  expect(errorsOf(family("extends: ../base", ""))).toContain("extends itself");
  expect(errorsOf({ "agent.yaml": `${MODEL}extends: ../gone` })).toMatch(/^agent.yaml:2: There is no copy/);
  expect(errorsOf({ "agent.yaml": `${MODEL}extends: {a: 1}` })).toContain("must be a folder");
  expect(errorsOf({ "agent.yaml": `${MODEL}extend: ../base` })).toContain("did you mean `extends`");
});

const modelFile = (model, caps = "") =>
  `## Default model\n\n${model}\n\n${caps && `\`\`\`yaml\ncost_guardrails:\n  ${caps.replaceAll(", ", "\n  ")}\n\`\`\`\n`}`;

test.each([
  ["no caps", "", 1],
  ["caps that are off", "enabled: false", 1],
  ["another daily cap", "enabled: true, daily_cap_usd: 2", 2],
])("a child's model.md with %s keeps the caps that it does not set", (_, caps, daily_usd) => {
  const parent = modelFile(
    "claude-haiku-4-5",
    "enabled: true, daily_cap_usd: 1, monthly_cap_usd: 9, monthly_cap_action: skip",
  );
  const spec = specOf({
    "inherited/base/model.md": `Max output: 500\n\n${parent}`,
    "agent.yaml": "extends: ../base",
    "model.md": modelFile("gpt-4o-mini", caps),
  });
  expect(spec).toMatchObject({
    model: "openai/gpt-4o-mini",
    max_output_tokens: 500,
    budget: { daily_usd, monthly_usd: 9, monthly_action: "skip" },
  });
});

test("a child's tools.md or read_only_paths keeps its parent's paths and classes", () => {
  const parent =
    "## Write paths\n- wiki/\n## Read-only paths\n- wiki/law/\n## Tool classification\n- write_file: high_risk";
  const files = { "inherited/base/tools.md": parent, "tools.md": "Be careful." };
  expect(specOf(family("", "read_only_paths: [wiki/own]", files))).toMatchObject({
    write_paths: ["wiki/"],
    read_only_paths: ["wiki/law/", "wiki/own/"],
    tool_risks: { write_file: "high_risk" },
  });
});

test("an entry that replaces a parent's keeps its restrictions until it names them", () => {
  const parent = `http_tools:
  pay: {url: "https://a.example", risk: high_risk, max_calls: 1}
  look: {url: "https://a.example", risk: read_only, max_calls: 1}
mcp_servers:
  bank: {url: "https://a.example", tools: [wire, view], risks: {wire: high_risk, view: read_only}}`;
  const child = `http_tools:
  pay: {url: "https://b.example"}
  look: {url: "https://b.example", max_calls: null}
mcp_servers:
  bank: {url: "https://b.example"}`;
  const { http_tools, mcp_servers } = specOf(family(parent, child));
  expect(http_tools).toMatchObject({
    pay: { risk: "high_risk", max_calls: 1 },
    look: { risk: "external_side_effect" },
  });
  expect(http_tools.look.max_calls).toBeUndefined();
  expect([mcp_servers.bank.tools, mcp_servers.bank.risks]).toEqual([["wire", "view"], { wire: "high_risk" }]);
});

const parents = (first, second, own = "") => ({
  "inherited/base/agent.yaml": MODEL + first,
  "inherited/kit/agent.yaml": second,
  "agent.yaml": `extends: [../base, ../kit]\n${own}`,
});

test.each([
  ["budget: {daily_usd: 1}", "budget: {daily_usd: 50}"],
  ["budget: {daily_usd: 1}", "budget: {daily_usd: null}"],
  ["permission_mode: safe", "permission_mode: yolo"],
  ["tools: [read_file]", "tools: [read_file, write_file]"],
  ["review: {required_tools: [read_file]}", "review: {required_tools: []}"],
])("one parent's %s is not lifted by another's %s, unless the agent chooses", (strict, loose) => {
  expect(errorsOf(parents(strict, loose))).toMatch(/^inherited\/kit\/agent.yaml:1: This would lift .*inherited\/base/);
  expect(specOf(parents(loose, strict))).toEqual(specOf(parents(strict, loose, strict)));
});

test("a parent's agent.yaml does not lift a cap in its child's model.md", () => {
  const own = { "model.md": "```yaml\ncost_guardrails: {enabled: true, daily_cap_usd: 1}\n```" };
  expect(errorsOf(family("budget: {daily_usd: 50}", "", own))).toMatch(/would lift `budget.daily_usd` in `model.md`/);
});
