import { globSync, readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { agentYamlSchema } from "../../../src/config/json-schema.ts";
import { validateFolder } from "../../../src/config/validate.ts";
import { agentFormat } from "../../../src/worker/compiler.ts";
import { holdfastCommand } from "../../support/command.ts";
import { scratch } from "../../support/scratch.ts";

test("a folder is checked with no Holdfast, and with what it extends", async () => {
  const cwd = scratch({
    "base/agent.yaml": "model: claude-haiku-4-5\n",
    "good/agent.yaml": "\uFEFFextends: ../base\r\n",
    "good/memory/user_tea.md": "---\nname: [\n---\nTea.",
    "bad/agent.yaml": "model: claude-haiku-4-5\nbudget:\n  daly_usd: 1\n",
  });
  const [good, strict, bad] = await Promise.all(
    [["good", "--json"], ["good", "--strict"], ["bad"]].map((args) => holdfastCommand(["validate", ...args], { cwd })),
  );

  expect([good.code, strict.code, bad.code]).toEqual([0, 1, 1]);
  expect(JSON.parse(good.stdout).diagnostics[0]).toMatchObject({ severity: "warning", path: "memory/user_tea.md" });
  expect(bad.stdout).toContain("bad/agent.yaml:3: error: Unknown key `daly_usd`; did you mean `daily_usd`?");
});

test("a source that is not UTF-8 is an error, as in a commit", () => {
  const files = new Map([["agent.yaml", Buffer.from("description: café", "latin1")]]);
  expect(validateFolder(agentFormat, "a", files)).toMatchObject([
    { severity: "error", message: expect.stringContaining("UTF-8") },
  ]);
});

test("the schema takes every example, and refuses a misspelt key", () => {
  const validator = new Validator(agentYamlSchema(agentFormat), "7");
  const examples = globSync(`${import.meta.dirname}/../../../examples/**/agent.yaml`);
  expect(examples.length).toBeGreaterThan(5);
  for (const path of examples) expect(validator.validate(parse(readFileSync(path, "utf8"))).errors, path).toEqual([]);
  expect(validator.validate({ budget: { daly_usd: 1 } }).valid).toBe(false);
});
