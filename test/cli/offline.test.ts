import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isLoopback } from "../../src/cli/connect.ts";
import { readFolder } from "../../src/cli/push/read-folder.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { holdfastCommand } from "../support/command.ts";
import { listen } from "../support/loopback.ts";
import { startReceiver } from "../support/receiver.ts";
import { scratch } from "../support/scratch.ts";

test.each([
  { saved: Buffer.from("\uFEFFOPENAI_API_KEY=k", "utf16le"), cause: ".dev.vars is not UTF-8" },
  { saved: 'HOLDFAST_ADMIN_TOKEN="two words"', cause: "The token contains a space" },
])("`dev` does not start with settings that it could not use: $cause", async ({ saved, cause }) => {
  const ended = await holdfastCommand(["dev", "--port", "0"], { cwd: scratch({ ".dev.vars": saved }) });
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test("every command is in the manual, and has examples in its help", async () => {
  const manual = readFileSync(new URL("../../docs/cli.md", import.meta.url), "utf8");
  const { stdout } = await holdfastCommand(["--help"]);
  const names = [...stdout.matchAll(/^ {2}(?!holdfast)([a-z]+) /gm)].map(([, name]) => name);
  expect(names).toContain("push");

  for (const name of names) {
    expect(manual).toMatch(new RegExp(`^\\| \`${name}\\b`, "m"));
    let help = "";
    const { [name]: command } = await import(`../../src/cli/commands/${name}.ts`);
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples:[^]*holdfast ${name}`));
  }
});

test("init makes a folder from the example, and never writes over one", async () => {
  const cwd = scratch();
  expect(await holdfastCommand(["init", "agents/triage"], { cwd })).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, "agents/triage/agent.yaml"), "utf8")).toContain("model: scripted/hello");

  const again = await holdfastCommand(["init", "agents/triage"], { cwd });
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("already has files") });
});

test("a folder whose name no agent can have is refused with the rule", async () => {
  const { code, stderr } = await holdfastCommand(["push", "My Agent"], { cwd: scratch({ "My Agent/agent.yaml": "" }) });
  expect(code).toBe(1);
  expect(stderr).toMatch(/a-z, 0-9.*--as/);
});

test("a missing token or server is answered with what to do, in JSON if that was asked for", async () => {
  const cwd = scratch();
  expect((await holdfastCommand(["agents"], { cwd })).stderr).toMatch(/holdfast dev.*HOLDFAST_TOKEN/);

  const gone = await listen((request) => request.destroy());
  onTestFinished(gone.close);
  const { code, stdout } = await holdfastCommand(["agents", "--json"], {
    cwd,
    env: { HOLDFAST_URL: gone.url, HOLDFAST_TOKEN: "t" },
  });
  expect(code).toBe(1);
  expect(JSON.parse(stdout).error).toMatchObject({
    code: "unreachable",
    message: expect.stringContaining("HOLDFAST_URL"),
  });
});

test("with --json, a mistake in the command line is JSON too", async () => {
  const { code, stdout } = await holdfastCommand(["run", "triage", "Hi", "--timeout", "soon", "--json"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).error).toEqual({ code: "command_failed", message: expect.stringContaining("--timeout") });
});

test.each(["costs --csv", "sessions export triage monday"])("`%s` says so if its reply breaks off", async (line) => {
  const broken = await listen((_, response) => response.write("A start", () => response.destroy()));
  onTestFinished(broken.close);
  const env = { HOLDFAST_URL: broken.url, HOLDFAST_TOKEN: "t" };

  const { code, stderr } = await holdfastCommand(line.split(" "), { cwd: scratch(), env });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: No response from http/);
});

test("the token kept in ./.holdfast goes to this machine only", async () => {
  const cwd = scratch({ ".holdfast/admin-token": "kept\n" });
  const server = await startReceiver({ body: { items: [], next_cursor: null } });
  onTestFinished(server.close);

  await holdfastCommand(["agents"], { cwd, env: { HOLDFAST_URL: server.url } });
  expect(server.hits[0].headers.authorization).toBe("Bearer kept");
  expect(["localhost", "127.0.0.1", "[::1]"].filter(isLoopback)).toHaveLength(3);
  expect(["127.0.0.1.example.com", "localhost.example.com", "example.com"].filter(isLoopback)).toEqual([]);
});

test("costs --check exits with 1 when the accounts and the ledger disagree", async () => {
  const items = [{ agent: null, period: "2027-01", account_usd: 2, ledger_usd: 1 }];
  const server = await startReceiver({ body: { agrees: false, open_holds: 0, items } });
  onTestFinished(server.close);

  const { code, stdout } = await holdfastCommand(["costs", "--check"], {
    env: { HOLDFAST_URL: server.url, HOLDFAST_TOKEN: "t" },
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/\$2\.00 +\$1\.00 +differs/);
});

test("a folder is read without hidden files, litter, links and pipes", () => {
  const litter = [".env", ".dev.vars", ".git/config", "memory/.DS_Store", "Thumbs.db", "agent.yaml~"];
  const dir = scratch(Object.fromEntries([...litter, "agent.yaml", "memory/a.md"].map((path) => [path, "x"])));
  symlinkSync(".env", join(dir, "link.md"));
  execFileSync("mkfifo", [join(dir, "pipe")]);

  const { files, skipped } = readFolder(dir);
  expect([...files.keys()]).toEqual(["agent.yaml", "memory/a.md"]);
  expect(skipped).toEqual(["link.md", "pipe"]);
});

test("a folder that is missing, empty or too large for a commit is refused", () => {
  expect(() => readFolder(join(scratch(), "none"))).toThrow("is not a folder");
  expect(() => readFolder(scratch())).toThrow("has no files");
  expect(() => readFolder(scratch({ big: Buffer.alloc(LIMITS.commitBytes + 1) }))).toThrow("25 MiB a file at big");
});
