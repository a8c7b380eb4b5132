import { describe, expect, test } from "vitest";
import { sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const at = ({ name }, rest) => `/v1/agents/${name}/${rest}`;
const pathsOf = async (agent, query = "") => (await holdfast.list(at(agent, `files${query}`))).map(({ path }) => path);

test("files come back byte for byte, whatever their names, and a prefix is only text", async () => {
  const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, position) => position % 256));
  const texts = {
    "wiki/Zoë 100%?#.md": "\uFEFFa\r\nb\u0000",
    "wiki/a_b.md": "",
    "wiki/axb.md": "鍵",
    "persona/SOUL.md": "\uFEFF# Me\r\n",
  };
  const agent = await holdfast.agent({}, "OK.", { ...texts, "raw/all.bin": { base64: bytes.toString("base64") } });

  for (const [path, text] of Object.entries(texts)) expect(await agent.file(path)).toBe(text);
  expect((await http.get(at(agent, "files/raw/all.bin"))).bytes.equals(bytes)).toBe(true);
  expect(await pathsOf(agent, "?prefix=wiki/a_")).toEqual(["wiki/a_b.md"]);
});

test("a file may take a folder's name, or a folder a file's, only in the commit that frees it", async () => {
  const agent = await holdfast.agent({}, "OK.", { "wiki/a/b.md": "", "wiki/a/c.md": "" });
  const statusOf = async (files) => (await http.post(at(agent, "commits"), { files })).status;
  expect(await statusOf({ "wiki/a": "", "wiki/a/b.md": null })).toBe(400);
  expect(await statusOf({ "wiki/a": "", "wiki/a/b.md": null, "wiki/a/c.md": null })).toBe(201);
  expect(await statusOf({ "wiki/a/d/e.md": "" })).toBe(400);
  expect(await statusOf({ "wiki/a/d/e.md": "", "wiki/a": null })).toBe(201);
});

test("each change is a version with its author, and a deleted file can be restored", async () => {
  const agent = await holdfast.agent({}, "OK.", { "wiki/a.md": "One", "wiki/b.md": "Untouched" });
  expect((await agent.commit({ "wiki/a.md": "Two", "wiki/b.md": "Untouched" })).changed).toEqual(["wiki/a.md"]);
  await agent.commit({ "wiki/a.md": null }, { message: "Tidy" });
  expect(await agent.file("wiki/a.md")).toBeNull();

  const versions = await holdfast.list(at(agent, "versions?path=wiki/a.md"));
  expect(versions).toMatchObject([{ deleted: true, message: "Tidy", author: "admin" }, { size: 3 }, { size: 3 }]);
  expect((await http.get(at(agent, `files/wiki/a.md?version=${versions[1].id}`))).text).toBe("Two");
  expect((await http.post(at(agent, `versions/${versions[2].id}/restore`))).status).toBe(201);
  expect([await agent.file("wiki/a.md"), await agent.file("wiki/b.md")]).toEqual(["One", "Untouched"]);
});

test("of two writers from one base, one gets a conflict, and a writer of another file none", async () => {
  const agent = await holdfast.agent();
  const { id: base_commit } = await agent.commit({ "wiki/a.md": "Base" });
  const write = (files) => http.post(at(agent, "commits"), { files, base_commit });
  const replies = await Promise.all([write({ "wiki/a.md": "0" }), write({ "wiki/a.md": "1" })]);

  expect(replies.find(({ status }) => status === 409).body.error).toMatchObject({
    code: "conflict",
    details: ["wiki/a.md"],
  });
  expect(await agent.file("wiki/a.md")).toBe(String(replies.findIndex(({ status }) => status === 201)));
  expect((await write({ "wiki/b.md": "Other" })).status).toBe(201);
});

test("a dry run and a refused first commit make no agent", async () => {
  const agent = { name: uniqueName("agent") };
  const files = { "agent.yaml": "model: claude-haiku-4-5" };
  expect(await http.post(at(agent, "commits"), { files, dry_run: true })).toMatchObject({
    status: 200,
    body: { id: null },
  });
  expect((await http.post(at(agent, "commits"), { files: { "wiki/a.md": "No model" } })).status).toBe(422);
  expect((await http.get(`/v1/agents/${agent.name}`)).status).toBe(404);
});

describe("a commit that is refused changes nothing", async () => {
  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join("\n");
  const many = () => Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`wiki/${n}.md`, ""]));
  const agent = await holdfast.agent();

  test.each([
    [
      "a misspelt cap",
      422,
      "agent.yaml:3: .*`daily_usd`",
      () => ({ "agent.yaml": "model: claude-haiku-4-5\nbudget:\n  dialy_usd: 1" }),
    ],
    ["an alias bomb", 422, "agent.yaml", () => ({ "agent.yaml": `model: claude-haiku-4-5\na0: &a0 x\n${laughs}` })],
    ["no model left", 422, "model", () => ({ "agent.yaml": null })],
    ["a persona that is not UTF-8", 422, "UTF-8", () => ({ "persona/a.md": { base64: "/w==" } })],
    ["a file that is also a folder", 400, "wiki/a is a file", () => ({ "wiki/a": "", "wiki/a/b.md": "" })],
    ["a path with ..", 400, "`..`", () => ({ "wiki/../../a.md": "" })],
    ["an absolute path", 400, "slash", () => ({ "/a.md": "" })],
    ["a backslash", 400, "backslash", () => ({ "wiki\\a.md": "" })],
    ["half a surrogate pair", 400, "surrogate", () => ({ "a.md": "\uD83D" })],
    ["bad base64", 400, "a.bin", () => ({ "a.bin": { base64: "not base64" } })],
    ["2,001 files", 413, "2000 files", many],
    ["more than 25 MiB", 413, "25 MiB", () => ({ "a.txt": "x".repeat(25 * 2 ** 20) })],
  ])("%s", async (_, status, cause, files) => {
    const reply = await http.post(at(agent, "commits"), { files: { "wiki/good.md": "Fine", ...files() } });
    expect(reply).toMatchObject({ status, body: { error: { message: expect.stringMatching(cause) } } });
    expect(await pathsOf(agent)).toEqual(["agent.yaml"]);
  });
});

describe("captures", () => {
  const note = (name) => ({
    type: "user",
    name,
    description: `About ${name}`,
    body: "A fact.",
    confidence: "high",
    sources: ["chat"],
  });

  test.each([
    ["a tool call", calling("atomic_capture", note("Tea"))],
    ["a fenced block", `Noted.\n\`\`\`atomic_capture\n${JSON.stringify(note("Tea"))}\n\`\`\``],
  ])("%s writes the note and its index line in one commit, and the next run sees it", async (_, reply) => {
    const agent = await holdfast.agent({}, sequence(reply, "OK."));
    const run = await agent.run();
    expect(run.captures).toEqual(["memory/user_tea.md"]);

    const written = (await holdfast.list(at(agent, "versions"))).filter(({ run_id }) => run_id === run.id);
    expect(written.map(({ path }) => path).sort()).toEqual(["memory/INDEX.md", "memory/user_tea.md"]);
    expect(written[0].commit_id).toBe(written[1].commit_id);
    await agent.run();
    expect(agent.calls.at(-1).system).toContain("About Tea");
  });

  test("`write_captures: false` writes nothing", async () => {
    const agent = await holdfast.agent({}, sequence(calling("atomic_capture", note("Tea")), "OK."));
    expect(await agent.run("Go.", { write_captures: false })).toMatchObject({
      captures: [],
      tool_calls: [{ status: "ok" }],
    });
    expect(await pathsOf(agent)).toEqual(["agent.yaml"]);
  });

  test("runs that capture at the same moment all end up in the index", async () => {
    const names = ["Tea", "Jam", "Rye", "Figs"];
    const reply = ({ turn, input }) => (turn > 0 ? "OK." : calling("atomic_capture", note(input.split("\n").at(-1))));
    const agent = await holdfast.agent({ max_concurrent_runs: 4 }, reply);
    await Promise.all(names.map((name) => agent.run(name)));
    const index = await agent.file("memory/INDEX.md");
    for (const name of names) expect(index).toContain(`About ${name}`);
  });
});
