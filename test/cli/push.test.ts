import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedHoldfast } from "../support/holdfast.ts";
import { uniqueName } from "../support/names.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const holdfast = await sharedHoldfast();

/** A folder made by `holdfast init`, with these files added. */
async function folder(files = {}) {
  const cwd = scratch();
  const name = uniqueName("agent");
  const dir = join(cwd, name);
  await holdfast.cli(["init", name], { cwd });
  writeFiles(dir, files);

  const push = (...flags) => holdfast.cli(["push", name, ...flags], { cwd });
  const pushJson = async (...flags) => JSON.parse((await push("--json", ...flags)).stdout);
  const read = (path) => holdfast.http.get(`/v1/agents/${name}/files/${encodeURI(path)}`);
  return { name, dir, push, pushJson, read };
}

test("files arrive byte for byte, and a second push sends only what differs", async () => {
  const files = {
    "wiki/Zoë 笔记.md": Buffer.from("\uFEFFline\r\n"),
    "raw/picture.bin": Buffer.from([0, 255, 254, 128]),
    "raw/empty.txt": Buffer.alloc(0),
  };
  const { name, dir, push, pushJson, read } = await folder({ ...files, ".env": "KEY=1" });

  expect(await push("-m", "First")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Pushed 6 files to ${name}`),
  });
  for (const [path, bytes] of Object.entries(files)) expect((await read(path)).bytes).toEqual(bytes);
  expect((await read(".env")).status).toBe(404);
  expect(await push()).toEqual({ code: 0, stdout: `${name} is up to date.\n`, stderr: "" });

  writeFiles(dir, { "raw/empty.txt": "full" });
  expect(await pushJson("--dry-run")).toMatchObject({ id: null, changed: ["raw/empty.txt"] });
  expect((await read("raw/empty.txt")).text).toBe("");
  expect(await pushJson()).toMatchObject({ id: expect.any(String), changed: ["raw/empty.txt"] });
});

test("an error is shown with its path and line, and nothing is pushed", async () => {
  const { name, push, read } = await folder({ "agent.yaml": "model: scripted/hello\nbudget:\n  dayly_usd: 1\n" });
  const { code, stderr } = await push();

  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^${name}/agent.yaml:3: error: .*daily_usd`, "m"));
  expect((await read("agent.yaml")).status).toBe(404);
});

test("--as gives the agent a different name from its folder", async () => {
  const other = uniqueName("other");
  await (await folder()).push("--as", other);
  expect((await holdfast.http.get(`/v1/agents/${other}`)).body.model).toBe("scripted/hello");
});

test("a push reports what it deleted and what it kept, and the agent's notes survive --prune and --overwrite", async () => {
  const files = { "memory/INDEX.md": "# Notes\n", "wiki/old.md": "Old.", "persona/USER.md": "Ann." };
  const { name, dir, push, read } = await folder(files);
  await push();
  const { body: run } = await holdfast.http.post(`/v1/agents/${name}/runs`, { input: "Hello" });
  await holdfast.commit(name, { "persona/USER.md": "Bob." });
  rmSync(join(dir, "wiki/old.md"));

  const { code, stdout, stderr } = await push();
  expect([code, stdout]).toEqual([0, expect.stringContaining("  - wiki/old.md (deleted)\n")]);
  expect(stderr).toMatch(/USER\.md: warning: .*--overwrite.*\n.*which `holdfast pull` fetches/);

  await push("--prune", "--overwrite");
  expect((await read("persona/USER.md")).text).toBe("Ann.");
  expect((await read(run.captures[0])).status).toBe(200);
  expect((await read("memory/INDEX.md")).text).toContain("First visit");
});
