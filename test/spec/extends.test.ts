import { expect, test } from "vitest";
import { mayWrite } from "../../src/spec/paths.ts";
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

test("a named entry is replaced whole, or taken away with null", () => {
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
