import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import schema from "../../schema/agent.schema.json" with { type: "json" };
import { compile } from "../config/folder.ts";
import { docExamples } from "../support/doc-examples.ts";

const DOCS = join(import.meta.dirname, "../../docs");
const PAGES = ["../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md", ...globSync("*.md", { cwd: DOCS })];

/** What the examples take for granted. */
const AGENT = {
  model: "claude-haiku-4-5",
  http_tools: Object.fromEntries(
    ["refund", "post_reply"].map((name) => [
      name,
      { url: "https://example.com", input_schema: { type: "object", properties: { amount: { type: "number" } } } },
    ]),
  ),
};

/** An example with one of these needs other folders, or a Worker's code. */
const NEED_MORE = ["extends", "code_tools"];
const SCRIPT = { "scripted/hello.yaml": "replies: [{ turns: [{ text: Hello. }] }]" };

const proseOf = (file) => readFileSync(file, "utf8").replace(/^(```+).*?^\1$/gms, "");

const anchorsOf = (file) =>
  Array.from(proseOf(file).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe.each(PAGES)("%s", (page) => {
  test("every link leads to a file and a heading that exist", () => {
    const file = join(DOCS, page);
    const links = proseOf(file).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g);
    const broken = links.filter(([, path, anchor]) => {
      const target = path ? join(dirname(file), path) : file;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(Array.from(broken, ([link]) => link)).toEqual([]);
  });

  test("every example of agent.yaml compiles without a diagnostic", () => {
    // A file with other keys is a team's, a runner's or a script.
    const isAgents = (keys) =>
      keys && Object.keys(keys).every((key) => !NEED_MORE.includes(key) && key in schema.properties);
    const examples = docExamples(page, "yaml").map((text) => parse(text));
    const diagnostics = examples
      .filter(isAgents)
      .flatMap((keys) => compile({ ...SCRIPT, "agent.yaml": JSON.stringify({ ...AGENT, ...keys }) }).diagnostics);
    expect(diagnostics).toEqual([]);
  });

  test("every command in an example exists, with its options", async () => {
    const lines = docExamples(page, "sh").flatMap((code) => [...code.matchAll(/\bholdfast ([a-z][^\n#|&;]*)/g)]);
    for (const [line, words] of lines) {
      const [name, second, ...rest] = words.replace(/"[^"]*"|'[^']*'/g, "TEXT").split(" ");
      const exports = await import(`../../src/cli/commands/${name}.ts`);
      const top = Object.values(exports).find((value) => value instanceof Command);
      const named = top.commands.filter((command) => command.name() === second);
      const options = [top, ...(named.length > 0 ? named : top.commands)].flatMap((command) => command.options);
      const known = ["--help", ...options.flatMap(({ long, short }) => [long, short])];
      expect(known, line).toEqual(
        expect.arrayContaining([second, ...rest].filter((word) => /^--?\w/.test(word ?? ""))),
      );
    }
  });
});

test("the example of a skill has its version and triggers", () => {
  const [text] = docExamples("skills.md", "text");
  const { spec, diagnostics } = compile({ "agent.yaml": `model: ${AGENT.model}`, "skills/refunds/SKILL.md": text });
  expect(diagnostics).toEqual([]);
  expect(spec.skills).toMatchObject([{ name: "refunds", version: "1.2.0", triggers: ["refund", "money back"] }]);
});

test("every source file that the architecture names exists", () => {
  const paths = Array.from(proseOf(join(DOCS, "architecture.md")).matchAll(/`([\w/-]+\.ts)`/g), ([, path]) => path);
  const exists = (path) => ["..", "../src", "../src/core"].some((base) => existsSync(join(DOCS, base, path)));
  expect(paths.length).toBeGreaterThan(10);
  expect(paths.filter((path) => !exists(path))).toEqual([]);
});
