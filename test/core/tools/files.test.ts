import { expect, test } from "vitest";
import { gate, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling, like, outputsOf, resultsOfCalls } from "./calling.ts";

const holdfast = await sharedHoldfast();
const tools = ["read_file", "write_file", "edit_file", "list_files", "grep_files", "delete_file", "run_code"];
const agentWith = (files = {}, config = {}) => holdfast.agent({ tools, ...config }, "OK.", files);

test("each write is a commit in the run's name", async () => {
  const agent = await agentWith();
  agent.reply(
    calling(
      ["write_file", { path: "./workspace/план.md", content: "Buy tea." }],
      ["edit_file", { path: "workspace/план.md", old_text: "tea", new_text: "$& 🍵" }],
    ),
  );
  const run = await agent.run();
  expect(await agent.file("workspace/план.md")).toBe("Buy $& 🍵.");
  const versions = await holdfast.list(`/v1/agents/${agent.name}/versions?path=workspace/план.md`);
  expect(versions).toMatchObject(Array(2).fill({ author: `agent:${agent.name}`, run_id: run.id }));
});

test("nothing is changed outside the write paths, in notes, or in what defines the agent", async () => {
  const files = { "workspace/kept/a.md": "a", "persona/SOUL.md": "a" };
  const agent = await agentWith(files, {
    write_paths: ["."],
    read_only_paths: ["workspace/kept"],
    allow: ["delete_file"],
  });
  const paths = [
    "agent.yaml",
    "Agent.YML",
    "persona/SOUL.md",
    "workspace/../goal.md",
    "/a.md",
    "memory/a.md",
    "workspace/KEPT/a.md",
  ];
  const heard = await resultsOfCalls(
    agent,
    ...paths.map((path) => ["write_file", { path, content: "b" }]),
    ["edit_file", { path: "persona/SOUL.md", old_text: "a", new_text: "b" }],
    ["delete_file", { path: "workspace/kept/a.md" }],
  );
  expect(heard).toEqual(Array(9).fill(like(/^write_path_violation/)));
  expect(await holdfast.list(`/v1/agents/${agent.name}/versions`)).toHaveLength(3);
});

test("a name is never both a file and a folder", async () => {
  const agent = await agentWith({ "workspace/a/b.md": "b" });
  const writes = ["workspace/a", "output", "workspace/a/b.md/c.md"].map((path) => [
    "write_file",
    { path, content: "" },
  ]);
  expect(await resultsOfCalls(agent, ...writes)).toEqual([
    like(/is a folder/),
    like(/is a folder/),
    like(/b.md is a file/),
  ]);
});

test("an edit must say exactly where, and keeps a file's line endings and byte order mark", async () => {
  const agent = await agentWith({ "wiki/a.md": "\uFEFFone\r\ntwo\r\ntwo\r\n" });
  const edit = (old_text, new_text, more = {}) => ["edit_file", { path: "wiki/a.md", old_text, new_text, ...more }];
  const heard = await resultsOfCalls(
    agent,
    edit("six", ""),
    edit("two", "2"),
    edit("one\ntwo", "1\n1½\ntwo"),
    edit("two", "2", { replace_all: true }),
  );
  expect(heard).toEqual([like(/is not in/), like(/2 times/), "Edited wiki/a.md.", "Edited wiki/a.md."]);
  expect(await agent.file("wiki/a.md")).toBe("\uFEFF1\r\n1½\r\n2\r\n2\r\n");
});

test("of two runs that read one version and both write, the second gets a conflict and can try again", async () => {
  const agent = await agentWith({ "wiki/list.md": "milk" }, { max_concurrent_runs: 2 });
  const bothRead = gate();
  const read = { calls: [{ name: "read_file", input: { path: "wiki/list.md" } }] };
  agent.reply(async ({ turn, results, input }) => {
    if (turn === 0 || /^conflict/.test(results.at(-1))) return read;
    if (/^Wrote/.test(results.at(-1))) return "Done.";
    await bothRead.wait();
    const content = `${results.at(-1)} ${/eggs|rice/.exec(input)}`;
    return { calls: [{ name: "write_file", input: { path: "wiki/list.md", content } }] };
  });
  const runs = Promise.all([agent.run("eggs"), agent.run("rice")]);
  await bothRead.reached(2);
  bothRead.open();
  expect((await runs).flatMap(outputsOf).filter((output) => /^conflict/.test(output))).toHaveLength(1);
  expect((await agent.file("wiki/list.md")).split(" ").sort()).toEqual(["eggs", "milk", "rice"]);
});

test("delete_file asks by default", async () => {
  const agent = await agentWith({ "output/old.md": "old" });
  agent.reply(turns({ calls: [{ name: "delete_file", input: { path: "output/old.md" } }] }, "Done."));
  const run = await agent.run();
  const { id } = await holdfast.seen(run, "approval.requested");
  expect(await agent.file("output/old.md")).toBe("old");
  await holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });
  expect(outputsOf(await holdfast.ended(run))).toEqual(["Deleted output/old.md."]);
  expect(await agent.file("output/old.md")).toBeNull();
});

test("listing and searching continue where they stopped", async () => {
  const numbers = Array.from({ length: 202 }, (_, index) => 100 + index);
  const agent = await agentWith(Object.fromEntries(numbers.map((number) => [`wiki/${number}.md`, "tea"])));
  const heard = await resultsOfCalls(
    agent,
    ["list_files", { prefix: "./wiki/" }],
    ["list_files", { prefix: "wiki/", after: "wiki/299.md" }],
    ["list_files", { prefix: "w_ki" }],
    ["grep_files", { pattern: "tea", prefix: "wiki/" }],
    ["grep_files", { pattern: "tea", prefix: "wiki/", after: "wiki/300.md" }],
  );
  expect(heard).toEqual([
    like(/^wiki\/100.md \(3 bytes\).*after "wiki\/299.md"/s),
    "wiki/300.md (3 bytes)\nwiki/301.md (3 bytes)",
    like(/No file/),
    like(/wiki\/149.md:1: tea\n.*after "wiki\/149.md"/),
    "wiki/301.md:1: tea",
  ]);
});

test("grep_files gives lines that read_file finds again, in files as people save them", async () => {
  const agent = await agentWith({
    "wiki/a.md": "\uFEFFÉté\r\nwinter\r\n",
    "wiki/b.md": `${"語".repeat(4500)} été\nété`,
    "wiki/c.png": { base64: Buffer.concat([Buffer.from("été"), Buffer.of(0xff)]).toString("base64") },
    "raw/a.txt": `${"a".repeat(5000)}b`,
  });
  const heard = await resultsOfCalls(
    agent,
    ["grep_files", { pattern: "(^| )été$", ignore_case: true, prefix: "wiki/" }],
    ["read_file", { path: "wiki/b.md", offset: 3, limit: 1 }],
    ["grep_files", { pattern: "^(a+)+$", prefix: "raw/" }],
    ["grep_files", { pattern: "(?=a)" }],
  );
  expect(heard).toEqual([
    like(/^wiki\/a.md:1: Été\nwiki\/b.md:3: 語{60} été\nwiki\/b.md:4: été$/),
    like(/^語{500} été\n.*offset 4/s),
    like(/Nothing matches/),
    like(/^invalid_tool_input: pattern/),
  ]);
});

test("searching and code do not bypass a rule on read_file", async () => {
  const deny = [{ tool: "read_file", when: { path: { matches: "private/*" } } }];
  const agent = await agentWith({ "private/pin.md": "pin 1234", "wiki/a.md": "pin here" }, { deny });
  const heard = await resultsOfCalls(
    agent,
    ["read_file", { path: "./private/pin.md" }],
    ["grep_files", { pattern: "^pin " }],
    ["run_code", { code: "files", files: ["./private/"] }],
  );
  expect(heard).toEqual([like(/^denied/), "wiki/a.md:1: pin here", like(/^denied/)]);
});
