import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { diffFolder } from "../../../src/cli/push/diff-folder.ts";
import { pullFolder } from "../../../src/cli/push/pull-folder.ts";
import { pushFolder } from "../../../src/cli/push/push-folder.ts";
import { readFolder } from "../../../src/cli/push/read-folder.ts";
import { WatchBase } from "../../../src/cli/push/watch-base.ts";
import { MIB } from "../../../src/contract/limits.ts";
import { lineageOf } from "../../../src/features/folders/lineage.ts";
import { createClient } from "../../../src/sdk/client/index.ts";
import { MODELS, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { fact } from "../memory/support.ts";

const holdfast = await sharedHoldfast();
const YAML = { "agent.yaml": `model: ${MODELS.anthropic}\n` };

/** A folder that has been pushed once. */
async function synced(files = {}) {
  const [agent, dir] = [uniqueName("agent"), scratch({ ...YAML, ...files })];
  const pair = { client: holdfast.client, agent, dir };
  const push = (options = {}) => pushFolder({ ...pair, ...options });
  await push();
  return {
    ...pair,
    push,
    /** Pushes a fresh clone of a repository with these files. */
    pushClone: (cloned, options = {}) => push({ dir: scratch({ ...YAML, ...cloned }), ...options }),
    pull: (options = {}) => pullFolder({ ...pair, ...options }),
    diff: async () => (await diffFolder(pair, { under: [], patches: true })).items,
    cli: (name, ...flags) => holdfast.cli([name, dir, "--as", agent, ...flags]),
    commit: (changed) => holdfast.commit(agent, changed),
    here: (path) => readFileSync(join(dir, path), "utf8"),
    there: async (path) => (await holdfast.http.get(`/v1/agents/${agent}/files/${path}`)).text,
  };
}

test("edits and deletions travel both ways, and a push leaves alone what the agent changed", async () => {
  const { dir, push, pull, diff, commit, here, there } = await synced({
    "a/1": "A",
    "a/2": "A",
    "b/1": "A",
    "c/1": "A",
  });
  writeFiles(dir, { "a/1": "Mine" });
  rmSync(join(dir, "a/2"));
  await commit({ "b/1": "Theirs", "b/new": "New", "c/1": null });

  expect((await diff()).map(({ path, changed_in, status }) => `${path} ${status} ${changed_in}`)).toEqual([
    "a/1 modified folder",
    "a/2 deleted either",
    "b/1 modified agent",
    "b/new added agent",
    "c/1 deleted agent",
  ]);
  expect(await push()).toMatchObject({ changed: ["a/1", "a/2"], deleted: ["a/2"], behind: ["b/1", "b/new", "c/1"] });
  expect(await push()).toMatchObject({ changed: [] });
  expect(await there("b/1")).toBe("Theirs");

  await pull();
  expect([here("b/1"), here("b/new"), existsSync(join(dir, "c"))]).toEqual(["Theirs", "New", false]);
  expect(await diff()).toEqual([]);
});

test("a pull asks again for a file whose download breaks off", async () => {
  const { pull, commit, here } = await synced();
  await commit({ "wiki/a.md": "New\n" });
  const broken = [new Response(new ReadableStream({ pull: (body) => body.error(new TypeError("terminated")) }))];
  const client = createClient({
    url: holdfast.url,
    token: holdfast.adminToken,
    fetch: async (url, init) => (url.includes("/files/") && broken.pop()) || fetch(url, init),
  });

  await pull({ client });
  expect([broken.length, here("wiki/a.md")]).toEqual([0, "New\n"]);
});

test("a conflict names the files and loses neither side", async () => {
  const { dir, cli, pull, commit, here, there } = await synced({ "wiki/a.md": "Base\n", "wiki/b.md": "Base\n" });
  writeFiles(dir, { "wiki/a.md": "Mine\n", "wiki/b.md": "Mine\n" });
  await commit({ "wiki/a.md": "Theirs\n", "wiki/c.md": "New\n" });

  const [pushed, diffed] = await Promise.all([cli("push", "--json"), cli("diff", "wiki/a.md", "--exit-code")]);
  expect(JSON.parse(pushed.stdout).error).toMatchObject({ code: "conflict", details: ["wiki/a.md"] });
  expect(await there("wiki/b.md")).toBe("Base\n");
  expect(diffed).toMatchObject({ code: 1, stdout: expect.stringMatching(/both sides[\s\S]*-Theirs\n\+Mine\n$/) });
  expect(await cli("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("  wiki/a.md\n") });
  expect([here("wiki/a.md"), here("wiki/c.md")]).toEqual(["Mine\n", "New\n"]);

  const { saved_in } = await pull({ overwrite: true });
  expect([here("wiki/a.md"), here("wiki/b.md")]).toEqual(["Theirs\n", "Mine\n"]);
  expect(readFileSync(join(saved_in, "wiki/a.md"), "utf8")).toBe("Mine\n");
});

test("an agent that was made again is not taken to have deleted the folder's files", async () => {
  const { agent, push, pull, commit, here } = await synced({ "wiki/a.md": "Precious" });
  await holdfast.http.delete(`/v1/agents/${agent}`);
  await commit(YAML);

  expect(await pull()).toMatchObject({ changed: [] });
  expect(here("wiki/a.md")).toBe("Precious");
  expect(await push()).toMatchObject({ changed: ["wiki/a.md"] });
});

test("a fresh clone deletes and reverts what pushes wrote, and leaves no state behind", async () => {
  const { dir, pushClone, there } = await synced({ "persona/A.md": "One", "wiki/a.md": "Page" });
  expect(await pushClone({ "persona/A.md": "Two" })).toMatchObject({ deleted: ["wiki/a.md"] });
  expect(await pushClone({ "persona/A.md": "One" })).toMatchObject({ changed: ["persona/A.md"] });
  expect(await there("persona/A.md")).toBe("One");
  expect(readFolder(dir).ignored).toEqual([]);
});

test("what was pulled into one clone and pushed from there survives a push from another", async () => {
  const repository = { "memory/INDEX.md": "# Index\n", "persona/A.md": "one\ntwo\nthree\n" };
  const { agent, dir, push, pull, pushClone, commit, here, there } = await synced(repository);
  const { body: note } = await holdfast.http.post(`/v1/agents/${agent}/notes`, fact("Tea", "Green."));
  await commit({ "persona/A.md": "ONE\ntwo\nthree\n", "persona/B.md": "New", "wiki/a.md": "Page" });
  await pull();
  writeFiles(dir, { [note.path]: "Edited", "memory/INDEX.md": `${here("memory/INDEX.md")}More\n` });
  await push({ overwrite: true });

  expect(await pushClone(repository)).toMatchObject({ changed: [], prunable: ["persona/B.md"] });
  expect(await pushClone({ ...repository, "memory/INDEX.md": "Top\n# Index\n" })).toMatchObject({ changed: [] });
  await expect(pushClone({ ...repository, "persona/A.md": "one\ntwo\n3\n" })).rejects.toMatchObject({
    details: ["persona/A.md"],
  });
  expect(await pushClone(repository, { prune: true })).toMatchObject({ changed: ["persona/B.md"] });
  expect(await there("memory/INDEX.md")).toContain("Tea");
});

test("an edit made elsewhere stops a push until the folder has it, and can then be changed again", async () => {
  const path = "persona/A.md";
  const { dir, push, pull, pushClone, commit, here, there } = await synced({ [path]: "a\nb\n" });
  await commit({ [path]: "A\nb\n" });
  writeFiles(dir, { [path]: "a\nb2\nc\n" });
  await expect(push()).rejects.toMatchObject({ code: "conflict" });
  expect(await pull()).toMatchObject({ merged: [path], conflicts: [] });
  expect(here(path)).toBe("A\nb2\nc\n");
  expect(await push()).toMatchObject({ changed: [path] });

  await commit({ [path]: "dashboard\n" });
  await expect(pushClone({ [path]: "git\n" })).rejects.toMatchObject({ code: "conflict" });
  await pushClone({ [path]: "dashboard\n" });
  await pushClone({ [path]: "git\n" });
  expect(await there(path)).toBe("git\n");
});

test("a token that may only write pushes, and meets conflicts", async () => {
  const { pushClone, commit } = await synced({ "persona/A.md": "a\n" });
  const { client } = await holdfast.token(["write"]);
  expect(await pushClone({ "persona/A.md": "b\n" }, { client })).toMatchObject({ changed: ["persona/A.md"] });
  await commit({ "persona/A.md": "c\n" });
  await expect(pushClone({ "persona/A.md": "d\n" }, { client })).rejects.toMatchObject({ code: "conflict" });
});

test("imported memory outlives a push that lacks it, and imported configuration can be changed", async () => {
  const [agent, memory] = [uniqueName("agent"), { "memory/a.md": "Note", "memory/INDEX.md": "- [a](a.md)\n" }];
  await holdfast.cli(["import", scratch({ ...YAML, ...memory, "persona/A.md": "Old" }), "--as", agent]);
  const dir = scratch({ ...YAML, "persona/A.md": "New", "memory/INDEX.md": "# Index\n" });
  expect(await pushFolder({ client: holdfast.client, agent, dir, prune: true })).toMatchObject({
    changed: ["persona/A.md"],
    kept: ["memory/INDEX.md"],
  });
});

test("a watched folder can edit, revert and delete what the agent wrote, but not lose all of it at once", async () => {
  const writes = Array.from({ length: 12 }, (_, n) => ({
    name: "write_file",
    input: { path: `wiki/${n}.md`, content: "Learnt" },
  }));
  const agent = await holdfast.agent({}, turns({ calls: writes }, "Done."));
  await agent.run();
  const pair = { client: holdfast.client, agent: agent.name, dir: scratch(), base: new WatchBase() };
  const sync = async () => [(await pullFolder(pair)).changed.length, (await pushFolder(pair)).changed];
  await sync();

  for (const text of ["Edited", "Learnt"]) {
    writeFiles(pair.dir, { "wiki/0.md": text });
    expect(await sync()).toEqual([0, ["wiki/0.md"]]);
  }
  rmSync(join(pair.dir, "wiki/1.md"));
  expect(await sync()).toEqual([0, ["wiki/1.md"]]);
  rmSync(join(pair.dir, "wiki"), { recursive: true });
  expect(await sync()).toEqual([11, []]);
});

test("a pull writes no hidden file, follows no link, and reports a name that it cannot write", async () => {
  const { dir, push, pull, commit } = await synced();
  const outside = scratch();
  symlinkSync(outside, join(dir, "linked"));
  const long = `wiki/${"n".repeat(300)}.md`;
  await commit({ ".git/config": "X", "linked/a.md": "X", [long]: "X", "wiki/fine.md": "X" });

  expect(await pull()).toMatchObject({ changed: ["wiki/fine.md"], blocked: [long] });
  expect([readdirSync(outside), existsSync(join(dir, ".git"))]).toEqual([[], false]);
  expect(await push()).toMatchObject({ changed: [] });
});

test("a large folder goes up in parts as one commit, and its export pushes back to the same bytes", async () => {
  const big = { "raw/a.bin": Buffer.alloc(4 * MIB + 1, 1), "raw/b.bin": Buffer.alloc(MIB, 2), "wiki/é.md": "É\r\n" };
  const [agent, copy, dir, cwd] = [uniqueName("agent"), uniqueName("copy"), scratch({ ...YAML, ...big }), scratch()];

  const { stderr } = await holdfast.cli(["push", dir, "--as", agent]);
  expect(stderr).toMatch(/Sent 0 of 4 files[\s\S]*Sent 4 of 4 files \(5.0 of 5.0 MiB\)/);
  expect(new Set((await holdfast.list(`/v1/agents/${agent}/versions`)).map((one) => one.commit_id)).size).toBe(1);

  await holdfast.cli(["export", agent], { cwd });
  await pushFolder({ client: holdfast.client, agent: copy, dir: join(cwd, `${agent}.zip`) });
  await pullFolder({ client: holdfast.client, agent: copy, dir: join(cwd, copy) });
  const { files } = readFolder(join(cwd, copy));
  expect(files.size).toBe(4);
  for (const [path, bytes] of readFolder(dir).files) expect(files.get(path).equals(bytes)).toBe(true);
});

test("whatever its history, a push never deletes a file that someone else made, or replaces their last edit", async () => {
  const version = fc.record({
    sha256: fc.constantFrom("a", "b", "c", null),
    source: fc.constantFrom("edit", "push", "import", null),
  });
  const inFolder = fc.constantFrom("a", "b", "new", undefined);
  const property = fc.property(fc.array(version, { minLength: 1, maxLength: 6 }), inFolder, (written, sha256) => {
    const history = written.map((one) => ({ ...one, id: "", deleted: !one.sha256, confirmed: false, runId: null }));
    const current = history.at(-1);
    fc.pre((current.sha256 ?? undefined) !== sha256);
    const isSent = ["folder", "either"].includes(lineageOf("wiki/a.md", history, sha256).changed_in);

    const first = history[history.findLastIndex(({ deleted }) => deleted) + 1];
    if (sha256 === undefined) expect(isSent).toBe(first.source === "push" && current.source === "push");
    const lastSent = history.findLast(({ source }) => source !== "edit");
    if (current.source === "edit" && current.sha256 !== lastSent?.sha256) expect(isSent).toBe(false);
  });
  await fc.assert(property, { seed: 7, numRuns: 1000 });
});
