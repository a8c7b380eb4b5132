import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { buildArgv } from "../../../src/cli/runner/arguments.ts";
import { capture } from "../../../src/cli/runner/capture.ts";
import { readRunnerFile } from "../../../src/cli/runner/read-file.ts";
import { scratch } from "../../support/scratch.ts";

const read = (text) => readRunnerFile(join(scratch({ "runner.yaml": text }), "runner.yaml"));
const withCommand = (...lines) =>
  [
    "name: box",
    "commands:",
    "  work:",
    "    input_schema: {type: object, properties: {path: {}}}",
    ...lines.map((line) => `    ${line}`),
  ].join("\n");

test.each([
  [["command: ls -l"], /:5: .*write a list/],
  [["command: [cat, '{path}']"], /:5: .*argument of its own/],
  [["command: [cat, '--file={{path}}']"], /:5: .*argument of its own/],
  [["command: [{input: path}]"], /:5: .*cannot choose the program/],
  [["command: [/bin/bash, -lc, {input: path}]"], /:5: .*shell command/],
  [["command: [sh, -c, -e, {input: path}]"], /:5: .*shell command/],
  [["command: [sh, -c, --, {input: path}]"], /:5: .*shell command/],
  [["command: [sh, {input: path, option: -c}]"], /:5: .*shell command/],
  [["command: [cat, {input: paht}]"], /:5: .*did you mean `path`/],
  [["command: [ls]", "timeout: 5"], /:6: .*`timeout_s`/],
  [["command: [ls]", "cwd: nowhere"], /:6: .*not a folder/],
  [["command: [ls]", "pass_env: [HOLDFAST_TOKEN]"], /:6: .*never gets the runner's token/],
])("%j is refused, with its line and a remedy", (lines, message) => {
  expect(() => read(withCommand(...lines))).toThrow(message);
});

test("a file with a byte order mark and CRLF is read, and a script may take inputs as its arguments", () => {
  const text = withCommand(`command: [sh, -c, 'cat "$1"', sh, {input: path}]`);
  const { commands } = read(`\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(buildArgv(commands.work, { path: "a b" })).toEqual(["sh", "-c", 'cat "$1"', "sh", "a b"]);
});

test.each([
  [{}, undefined, []],
  [{}, ["a", 2], ["a", "2"]],
  [{ option: "-e" }, ["a", "b"], ["-e", "a", "-e", "b"]],
  [{ option: "--all" }, true, ["--all"]],
  [{ option: "--all" }, false, []],
  [{ option: "--from=" }, -1, ["--from=-1"]],
  [{ allow_dash: true }, "-1", ["-1"]],
])("the argument %j makes %j into %j", (argument, value, expected) => {
  expect(buildArgv({ command: [{ input: "value", ...argument }] }, { value })).toEqual(expected);
});

test("output keeps its head and tail, however it is split", async () => {
  const property = fc.asyncProperty(fc.array(fc.string({ maxLength: 40 })), async (chunks) => {
    const stream = Readable.from(chunks.map((chunk) => Buffer.from(chunk)));
    const captured = capture(stream, 21);
    await once(stream, "end");
    const all = chunks.join("");
    const cut = `${all.slice(0, 10)}\n[The runner left out ${all.length - 21} bytes here.]\n${all.slice(-11)}`;
    expect(captured()).toBe(all.length <= 21 ? all : cut);
  });
  await fc.assert(property, { seed: 1 });
});

test("the file in the manual builds the command line that it promises", () => {
  const [, text] = /```yaml\n(.*?)```/s.exec(readFileSync(new URL("../../../docs/runner.md", import.meta.url), "utf8"));
  const argv = buildArgv(read(text).commands.search, { text: "-x y", ignore_case: true });
  expect(argv).toEqual(["grep", "-rn", "-i", "--regexp=-x y", "."]);
});
