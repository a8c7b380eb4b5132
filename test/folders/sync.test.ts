import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { advance, compare } from "../../src/cli/push/compare.ts";
import { diffFolder } from "../../src/cli/push/diff-folder.ts";
import { pullFolder } from "../../src/cli/push/pull-folder.ts";
import { pushFolder } from "../../src/cli/push/push-folder.ts";
import { readFolder } from "../../src/cli/push/read-folder.ts";
import { createClient } from "../../src/client/index.ts";
import { MIB } from "../../src/contract/limits.ts";
import { MODELS, sharedHoldfast, turns } from "../support/holdfast.ts";
import { uniqueName } from "../support/names.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const holdfast = await sharedHoldfast();
const YAML = { "agent.yaml": `model: ${MODELS.anthropic}\n` };

/** A folder that has been pushed once. */
async function synced(files = {}) {
  const [agent, dir] = [uniqueName("agent"), scratch({ ...YAML, ...files })];
  const pair = { client: holdfast.client, agent, dir };
  const push = (options = {}) => pushFolder({ ...pair, track: true, ...options });
  await push();
  return {
    ...pair,
    push,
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
    "a/2 deleted folder",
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

test("many notes that have vanished from the folder are deleted only when that is asked for", async () => {
  const writes = Array.from({ length: 11 }, (_, n) => ({
    name: "write_file",
    input: { path: `wiki/${n}.md`, content: "Learnt" },
  }));
  const agent = await holdfast.agent({}, turns({ calls: writes }, "Done."));
  await agent.run();
  const pair = { client: holdfast.client, agent: agent.name, dir: scratch() };
  await pullFolder(pair);
  rmSync(join(pair.dir, "wiki"), { recursive: true });

  await expect(pushFolder(pair)).rejects.toThrow("11 files that the agent wrote");
  expect((await pushFolder({ ...pair, prune: true })).deleted).toHaveLength(11);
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

test("after any edits, pushes and pulls, a copy is replaced only by one that was made from it", async () => {
  const step = fc.tuple(
    fc.constantFrom("folder", "agent"),
    fc.constantFrom("write", "delete", "send"),
    fc.constantFrom("a", "b"),
  );
  const property = fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
    const sides = { base: new Map(), folder: new Map(), agent: new Map() };
    const seenBy = { folder: new Set([undefined]), agent: new Set([undefined]) };
    for (const [index, [side, action, path]] of steps.entries()) {
      const other = side === "folder" ? "agent" : "folder";
      const put = (on, at, hash) => {
        seenBy[on].add(hash);
        return hash === undefined ? sides[on].delete(at) : sides[on].set(at, hash);
      };
      if (action !== "send") put(side, path, action === "write" ? String(index) : undefined);
      if (action !== "send") continue;
      for (const { path: sent } of compare(sides).filter((one) => one.side === side)) {
        expect(seenBy[side]).toContain(sides[other].get(sent));
        put(other, sent, sides[side].get(sent));
      }
      sides.base = new Map(advance(sides));
      expect(compare(sides).filter((one) => one.side === side)).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 7 });
});
