import { expect, test } from "vitest";
import { calling, like, statusesOf } from "../../core/tools/calling.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { capture, fact, keeperOf, note, read, write } from "./support.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const TOOLS = ["read_file", "search_memory", "atomic_capture", "write_file", "list_files", "grep_files", "delete_file"];
const PRIVATE = { memory: "per_session", tools: TOOLS, allow: ["delete_file"] };
const [ADA, BOB] = [{ session: "ada" }, { session: "bob" }];
const LOOK_EVERYWHERE = [
  read("memory/INDEX.md"),
  ["search_memory", { query: "locker" }],
  ["list_files", {}],
  ["grep_files", { pattern: "." }],
];

test("what a session writes or says reaches its own runs and no other", async () => {
  const agent = await keeperOf(
    holdfast,
    { ...PRIVATE, journal: true },
    { "memory/hours.md": note("Hours", "Nine to five.") },
  );
  await agent.run("My locker is full of toffee.", ADA);
  const file = write("workspace/nougat.txt", "nougat");
  const wrote = await agent.act(
    [capture("Locker marzipan", "The locker code is marzipan.", { pinned: true }), file],
    ADA,
  );
  const stored = (await agent.list("files", { prefix: "_private/" })).map(({ path }) => path);
  expect(wrote.captures).toEqual(["memory/user_locker_marzipan.md"]);

  const own = await agent.act(LOOK_EVERYWHERE, ADA);
  expect(own.system).toMatch(/user_locker_marzipan.*hours\.md.*code is marzipan.*Nine to five.*toffee/s);
  expect(own.results).toEqual([like(/marzipan/), like(/toffee/), like(/workspace\/nougat/), like(/marzipan/)]);
  expect(own.results.join()).not.toContain("_private");

  for (const session of [BOB, {}]) {
    const other = await agent.act(
      [...LOOK_EVERYWHERE, ...stored.map(read), ["list_files", { prefix: "_private/" }]],
      session,
    );
    expect(other.system).toContain("Nine to five.");
    expect(other.system + other.results.slice(0, 4)).not.toMatch(/marzipan|nougat|toffee|_private/);
    expect(statusesOf(other).slice(4, -1)).toEqual(stored.map(() => "error"));
    expect(other.results.at(-1)).toMatch(/^\[No file/);
  }
  expect(await agent.search("marzipan", BOB)).toEqual([]);
  expect(await agent.search("marzipan", ADA)).toHaveLength(1);
  expect(await agent.list("notes", ADA)).toMatchObject([{ name: "Locker marzipan" }]);
});

test("a session changes a shared note only for itself, and cannot delete a shared file", async () => {
  const files = { "memory/hours.md": note("Hours", "Nine to five."), "wiki/a.md": "Shared." };
  const agent = await keeperOf(holdfast, PRIVATE, files);
  const run = await agent.act(
    [capture("Late", "Noon.", { supersedes: "hours.md" }), ["delete_file", { path: "wiki/a.md" }]],
    ADA,
  );
  expect(statusesOf(run)).toEqual(["ok", "error"]);
  await http.post(`${agent.base}/notes`, fact("Holiday", "Closed on Monday."));
  await http.post(`${agent.base}/notes`, fact("Plan", "Gold plan.", BOB));

  const [ada, bob] = [await agent.act([], ADA), await agent.act([], BOB)];
  const shown = ({ system }) =>
    ["Nine to five", "Noon", "Closed on Monday", "Gold plan"].filter((text) => system.includes(text));
  expect(shown(ada)).toEqual(["Noon", "Closed on Monday"]);
  expect(shown(bob)).toEqual(["Nine to five", "Closed on Monday", "Gold plan"]);
});

test("a long tool output can be read again only by its own session", async () => {
  const agent = await keeperOf(holdfast, { ...PRIVATE, tools: ["read_file", "run_code"] });
  const run = await agent.act([["run_code", { code: "'fudge '.repeat(5000)" }]], ADA);
  const path = /tool-output\/[^\]]+/.exec(run.results[0])[0];
  expect(statusesOf(await agent.act([read(path)], ADA))).toEqual(["ok"]);
  expect(statusesOf(await agent.act([read(path)], BOB))).toEqual(["error"]);
});

test("runs from before an agent kept its sessions apart are not found across sessions", async () => {
  const agent = await keeperOf(holdfast);
  await agent.run("toffee", ADA);
  await agent.configure({ memory: "per_session" });
  expect([(await agent.search("toffee", ADA)).length, (await agent.search("toffee", BOB)).length]).toEqual([1, 0]);
});

test("a sub-agent writes for its session", async () => {
  const agent = await keeperOf(holdfast, PRIVATE);
  const scribe = { description: "Writes", instructions: `${agent.cue} scribe`, tools: ["atomic_capture"] };
  await agent.configure({ subagents: { scribe } });
  const [asking, noting] = [calling(["scribe", { input: "Note it." }]), calling(capture("Locker", "marzipan"))];
  agent.reply((call, index) => (call.system.includes(`${agent.cue} scribe`) ? noting : asking)(call, index));
  await agent.run("Go.", ADA);
  expect((await agent.act([], ADA)).system).toContain("marzipan");
  expect((await agent.act(LOOK_EVERYWHERE, BOB)).received).not.toContain("marzipan");
});

test("a delegate keeps each session apart too, and a deleted session's files go from both agents", async () => {
  const clerk = await keeperOf(holdfast, { tools: TOOLS });
  const desk = await keeperOf(holdfast, { ...PRIVATE, delegates: [clerk.name] });
  const ask = async (input, session, calls) => {
    clerk.reply(calling(...calls));
    await desk.act([["delegate", { agent: clerk.name, input }]], session);
    return clerk.calls.at(-1).text;
  };
  await desk.act([capture("Pin", "nougat")], ADA);
  await desk.act([capture("Pin", "liquorice")], BOB);
  await ask("The locker has toffee.", ADA, [capture("Locker", "marzipan")]);
  expect(await ask("Look.", ADA, LOOK_EVERYWHERE)).toMatch(/marzipan.*toffee/s);
  expect(await ask("Look.", BOB, LOOK_EVERYWHERE)).not.toMatch(/marzipan|toffee/);
  expect((await clerk.act(LOOK_EVERYWHERE)).received).not.toMatch(/marzipan|toffee/);

  expect(await http.delete(`${desk.base}/sessions/ada`)).toMatchObject({ status: 200 });
  await expect.poll(() => clerk.search("marzipan toffee")).toEqual([]);
  expect(await clerk.list("versions")).toMatchObject([{ path: "agent.yaml" }]);
  expect(await desk.search("nougat")).toEqual([]);
  expect(await desk.list("files", { prefix: "_private/" })).toHaveLength(1);
  const again = await desk.run("Back with fudge.", ADA);
  expect(desk.calls.at(-1).system).not.toContain("nougat");
  expect(await desk.found("fudge")).toEqual([again.id]);
});

test("a fork's past is the fork's alone, also once the original's name is used again", async () => {
  const agent = await keeperOf(holdfast, PRIVATE);
  await agent.run("toffee", ADA);
  await http.post(`${agent.base}/sessions/ada/fork`, { name: "side" });
  await http.delete(`${agent.base}/sessions/ada`);
  expect(await agent.search("toffee", ADA)).toEqual([]);
  expect(await agent.search("toffee", { session: "side" })).toHaveLength(1);
});

test("deleting an agent erases what its delegates received and kept for it, and undoing a fork's copy touches none of that", async () => {
  const clerk = await keeperOf(holdfast);
  const desk = await keeperOf(holdfast, { ...PRIVATE, delegates: [clerk.name] });
  const own = await clerk.run("Its own toffee.");
  clerk.reply(calling(capture("Locker", "marzipan")));
  const { children } = await desk.act([["delegate", { agent: clerk.name, input: "toffee" }]], ADA);

  await http.post(`${desk.base}/sessions/ada/fork`, { name: "side" });
  const [copy] = (await http.get(`${desk.base}/sessions/side`)).body.runs;
  await http.post(`/v1/runs/${copy.id}/undo`, {});
  expect(await clerk.search("marzipan")).toHaveLength(1);

  await http.delete(desk.base);
  await expect.poll(() => clerk.found("marzipan toffee")).toEqual([own.id]);
  expect((await http.get(`/v1/runs/${children[0].id}`)).status).toBe(404);
});

test("a note for a session that has had no run can be erased with that session", async () => {
  const agent = await keeperOf(holdfast, PRIVATE);
  expect((await http.post(`${agent.base}/notes`, fact("Pin", "nougat", ADA))).status).toBe(201);
  expect((await http.delete(`${agent.base}/sessions/ada`)).status).toBe(200);
  expect(await agent.search("nougat")).toEqual([]);
});

test("a private file that was written twice with the same text leaves no name behind", async () => {
  const agent = await keeperOf(holdfast, PRIVATE);
  const write = ["write_file", { path: "workspace/nougat.txt", content: "x" }];
  expect(statusesOf(await agent.act([write, write], ADA))).toEqual(["ok", "ok"]);
  await http.delete(`${agent.base}/sessions/ada`);
  const { tables } = (await http.get(`/v1/backup/pages?store=agent/${agent.name}`)).body;
  expect(tables.find(({ name }) => name === "commits").rows.join()).not.toContain("nougat");
});
