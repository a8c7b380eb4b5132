import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { asked, calling, decide, startRunnerOn } from "./support.ts";

const holdfast = await sharedHoldfast();

function copyOf(example) {
  const dir = scratch();
  const source = join(import.meta.dirname, "../../../examples/runners", example);
  cpSync(source, dir, { recursive: true, filter: (path) => path !== join(source, "project") });
  return dir;
}

/** Starts an example's runner under a name of its own, and a run of its agent that makes these calls. */
async function startExample(dir, calls, env = {}) {
  const { name } = await startRunnerOn(holdfast, dir, env);
  const written = parse(readFileSync(join(dir, "runner.yaml"), "utf8")).name;
  const config = parse(readFileSync(join(dir, "agent/agent.yaml"), "utf8").replaceAll(written, name));
  const agent = await holdfast.agent(config, calling(name, ...calls));
  return { agent, run: await agent.start() };
}

async function callsOf(run) {
  const { warnings, tool_calls } = await holdfast.ended(run);
  expect(warnings).toEqual([]);
  return tool_calls;
}

const refused = (text) => ({ status: "error", output: expect.stringContaining(text) });

test("the coder edits inside its folder without approval, and asks before the shell and a commit", async () => {
  const dir = copyOf("coder");
  const project = join(dir, "project");
  writeFiles(project, { "greeting.txt": "Helo\r\nworld\r\n" });
  symlinkSync(dir, join(project, "out"));
  const git = (...args) => execFileSync("git", args, { cwd: project, env: { PATH: process.env.PATH } }).toString();
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", "--all");
  git("commit", "--message", "Start");

  const { run } = await startExample(dir, [
    ["read", { path: "greeting.txt" }],
    ["edit", { path: "greeting.txt", old: "Helo\nworld", new: "Hello\nworld" }],
    ["edit", { path: "docs/new.md", new: "New" }],
    ["edit", { path: "out/escaped.txt", new: "" }],
    ["edit", { path: ".git/hooks/pre-commit", new: "" }],
    ["git_status"],
    ["git_diff", { paths: ["greeting.txt"] }],
    ["shell", { script: "cat\ngrep -c Hello greeting.txt" }],
    ["git_commit", { message: "Fix the $(greeting)" }],
  ]);
  await decide(holdfast, await asked(holdfast, run), "approve");
  await decide(holdfast, await asked(holdfast, run, 2), "approve");

  expect(await callsOf(run)).toMatchObject([
    { output: "Helo\r\nworld\r\n" },
    { status: "ok" },
    { status: "ok" },
    refused("not one of the project's files"),
    refused("not one of the project's files"),
    { output: expect.stringContaining(" M greeting.txt") },
    { output: expect.stringContaining("+Hello\r\n") },
    { output: "1\n" },
    { status: "ok" },
  ]);
  expect(git("show", "--format=%s", "--name-only")).toBe("Fix the $(greeting)\n\ndocs/new.md\ngreeting.txt\n");
  expect(existsSync(join(dir, "escaped.txt"))).toBe(false);
});

test("the analyst runs a Python script on the files of its folder", async () => {
  const { run } = await startExample(copyOf("analyst"), [
    ["summarise", { file: "orders.csv", column: "amount" }],
    ["summarise", { file: "orders.csv", column: "price" }],
    ["summarise", { file: "../orders.csv", column: "amount" }],
  ]);

  const [summary, ...others] = await callsOf(run);
  expect(JSON.parse(summary.output)).toEqual({ count: 4, mean: 40, median: 27.75, min: 12.5, max: 92 });
  expect(others).toMatchObject([refused("no column 'price'"), refused("invalid_tool_input")]);
});

test("the browser is started headless on a profile that is then removed, and only for web addresses", async () => {
  const dir = copyOf("browser");
  // In the browser's place, a program that prints its arguments.
  const CHROMIUM = join(dir, "stand-in");
  writeFiles(dir, { "stand-in": '#!/bin/sh\nprintf "%s\\n" "$@"\n' });
  chmodSync(CHROMIUM, 0o755);
  const url = "https://example.com/?q=a b&c";
  const calls = [url, "file:///notes.txt", "https://example.org/"].map((url) => ["render", { url }]);
  const { agent, run } = await startExample(dir, calls, { CHROMIUM });
  await decide(holdfast, await asked(holdfast, run), "deny");

  const [rendered, ...others] = await callsOf(run);
  expect(rendered.output.split("\n")).toEqual(expect.arrayContaining(["--headless", "--dump-dom", url]));
  expect(existsSync(/--user-data-dir=(.+)/.exec(rendered.output)[1])).toBe(false);
  expect(others).toMatchObject([refused("invalid_tool_input"), { status: "denied" }]);
  expect(agent.calls[0].system).toMatch(/1\. API.*\n2\. Browser/);
});

test("the illustrator posts its workflow, and waits for the image", async () => {
  const image = { filename: "holdfast_00001_.png", subfolder: "", type: "output" };
  const answers = [
    { body: { prompt_id: "job" } },
    { body: {} },
    { body: { job: { status: { status_str: "success" }, outputs: { save: { images: [image] } } } } },
    { status: 400, body: { error: "no such checkpoint" } },
  ];
  const server = await holdfast.receiver((_, index) => answers[index]);
  const call = ["generate", { prompt: 'A "red" kite', seed: 7 }];
  const { run } = await startExample(copyOf("illustrator"), [call, call], { COMFYUI_URL: server.url });

  const [made, failed] = await callsOf(run);
  expect(JSON.parse(made.output)).toEqual({ seed: 7, images: [`${server.url}/view?${new URLSearchParams(image)}`] });
  expect(failed).toMatchObject(refused("no such checkpoint"));
  expect(server.hits.map(({ path }) => path)).toEqual(["/prompt", "/history/job", "/history/job", "/prompt"]);
  expect(server.hits[0].body.prompt).toMatchObject({
    positive: { inputs: { text: 'A "red" kite' } },
    sampler: { inputs: { seed: 7 } },
  });
});

test("a video's subtitles become a document, and pass no model on the way", async () => {
  const dir = copyOf("subtitles");
  const YT_DLP = join(dir, "stand-in");
  writeFiles(dir, {
    "stand-in": "#!/bin/sh\nprintf 'WEBVTT\\n\\n01:05.000 --> 01:06.000\\nKnead it.\\n' > 'Bread [x1].en.vtt'\n",
  });
  chmodSync(YT_DLP, 0o755);
  const reader = await holdfast.agent();
  const { token } = await holdfast.token(["write"], [reader.name]);
  const env = { YT_DLP, INGEST_URL: holdfast.url, INGEST_TOKEN: token, INGEST_AGENT: reader.name };
  const { run } = await startExample(dir, [["ingest", { url: "https://www.youtube.com/watch?v=x1" }]], env);

  const [{ output }] = await callsOf(run);
  expect(await reader.file(JSON.parse(output).first_chunk)).toContain(
    "[Source: Bread [x1].en.vtt, from 00:01:05]\n\nKnead it.",
  );
});
