import { expect, test } from "vitest";
import { calling } from "../../core/tools/calling.ts";
import { never, sharedHoldfast } from "../../support/holdfast.ts";
import { capture, fact, keeperOf, note, write } from "./support.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const LOCKER = "memory/locker.md";
const undo = (run, body = {}) => http.post(`/v1/runs/${run.id}/undo`, body);

async function withHistory(...contents) {
  const agent = await keeperOf(holdfast);
  for (const content of contents) await agent.commit({ [LOCKER]: content });
  const ids = (await agent.versions(LOCKER)).map(({ id }) => id).reverse();
  return { agent, ids, route: (position, action) => `${agent.base}/versions/${ids[position]}/${action}` };
}

test("a version is compared with the one before it, or with any other", async () => {
  const { ids, route } = await withHistory("a\nb\n", "a\nc\n", null, { base64: "/wA=" });
  const diff = async (position, query = "") => (await http.get(route(position, `diff${query}`))).body;
  expect(await diff(1)).toEqual({
    path: LOCKER,
    from: ids[0],
    to: ids[1],
    diff: `--- ${LOCKER}\n+++ ${LOCKER}\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n`,
  });
  expect(await diff(0)).toMatchObject({ from: null, diff: expect.stringContaining("\n+a\n+b\n") });
  expect((await diff(2, `?from=${ids[0]}`)).diff).toContain("\n-a\n-b\n");
  expect((await diff(3)).diff).toBeNull();
});

test("redacting erases a version and its copies, wherever they could be read", async () => {
  const secret = note("Locker", "marzipan");
  const { agent, ids, route } = await withHistory(secret, "Ask.", secret, "Ask at the desk.");
  expect(await http.post(route(3, "redact"))).toMatchObject({ status: 409 });
  expect((await http.post(route(0, "redact"))).body.redacted.toSorted()).toEqual([ids[0], ids[2]].toSorted());
  expect(await http.post(route(0, "redact"))).toMatchObject({ status: 200 });

  expect((await http.get(`${agent.base}/files/${LOCKER}?version=${ids[2]}`)).text).toBe("[REDACTED]");
  for (const position of ids.keys()) expect((await http.get(route(position, "diff"))).text).not.toContain("marzipan");
  expect(await http.post(route(0, "restore"))).toMatchObject({ status: 409 });
  expect((await agent.versions(LOCKER)).map(({ redacted }) => redacted)).toEqual([false, true, false, true]);
  expect(await agent.search("marzipan")).toEqual([]);
});

test("undoing a run reverts its notes and files, and keeps what later runs wrote", async () => {
  const plan = (...lines) => write("workspace/plan.md", `${lines.join("\n-\n-\n-\n")}\n`);
  const agent = await keeperOf(holdfast);
  await agent.act([capture("Tea", "Green."), plan("one", "two")]);
  const tea = await agent.file("memory/user_tea.md");
  const bad = await agent.act([
    capture("Coffee", "Black.", { supersedes: "user_tea.md" }),
    capture("More", "Strong.", { merge_into: "user_coffee.md" }),
    plan("wrong", "two"),
  ]);
  await agent.act([capture("Cake", "Lemon."), plan("wrong", "three")]);

  const { body: tried } = await undo(bad, { dry_run: true });
  expect(tried.commits).toMatchObject([{ agent: agent.name, id: null, changed: { length: 4 } }]);
  expect(await agent.file("memory/user_coffee.md")).toContain("Strong.");

  const { body } = await undo(bad);
  expect([await agent.file("memory/user_coffee.md"), await agent.file("memory/user_tea.md")]).toEqual([null, tea]);
  expect((await agent.file("memory/INDEX.md")).match(/user_\w+/g).toSorted()).toEqual(["user_cake", "user_tea"]);
  expect(await agent.file("workspace/plan.md")).toBe(plan("one", "three")[1].content);
  expect(body.already_undone).toBe(false);
  expect((await undo(bad)).body).toMatchObject({
    already_undone: true,
    commits: [{ id: body.commits[0].id, changed: [] }],
  });
  expect((await holdfast.cli(["undo", bad.id])).stdout).toBe("This run is already undone.\n");
});

test("a later change in the same place is a conflict that changes nothing, unless forced", async () => {
  const agent = await keeperOf(holdfast);
  const run = await agent.act([write("output/a.txt", "run"), write("output/b.txt", "run")]);
  await agent.commit({ "output/a.txt": "owner" });
  expect(await undo(run)).toMatchObject({ status: 409, body: { error: { details: ["output/a.txt"] } } });
  expect(await agent.file("output/b.txt")).toBe("run");
  await undo(run, { force: true });
  expect(await agent.list("files", { prefix: "output/" })).toEqual([]);

  agent.reply({ hold: never });
  const running = await agent.start();
  expect(await undo(running)).toMatchObject({ status: 409 });
  await holdfast.cancel(running);
  expect((await undo(running)).body).toEqual({ commits: [], already_undone: false });
});

test("undoing reaches what a delegate wrote, for a token that may use that agent", async () => {
  const clerk = await keeperOf(holdfast);
  clerk.reply(calling(capture("Tea", "Green.")));
  const boss = await keeperOf(holdfast, { delegates: [clerk.name] });
  const run = await boss.act([["delegate", { agent: clerk.name, input: "Note it." }], write("output/a.txt", "x")]);

  const confined = await holdfast.token(["write"], [boss.name]);
  expect(await confined.http.post(`/v1/runs/${run.id}/undo`, {})).toMatchObject({ status: 403 });
  expect((await undo(run)).body.commits).toMatchObject([{ agent: boss.name }, { agent: clerk.name }]);
  expect(await clerk.list("files", { prefix: "memory/" })).toEqual([]);
  expect((await undo(run.children[0])).body.already_undone).toBe(true);
});

test("an undo changes only the block that the run changed, though another looks the same", async () => {
  const path = "workspace/rooms.md";
  const rooms = (east, west, light = "on") =>
    `east\nheat: ${east}\nlight: ${light}\n\nwest\nheat: ${west}\nlight: on\n`;
  const agent = await keeperOf(holdfast, {}, { [path]: rooms("low", "high") });
  const run = await agent.act([write(path, rooms("high", "high"))]);

  await agent.commit({ [path]: rooms("off", "high") });
  expect(await undo(run)).toMatchObject({ status: 409 });
  await agent.commit({ [path]: rooms("high", "high", "off") });
  await undo(run);
  expect(await agent.file(path)).toBe(rooms("low", "high", "off"));
});

test("a forced undo names the file whose earlier text it cannot bring back", async () => {
  const path = "workspace/a.txt";
  const agent = await keeperOf(holdfast, {}, { [path]: "Before" });
  const run = await agent.act([write(path, "After")]);
  await http.post(`${agent.base}/versions/${(await agent.versions(path))[1].id}/redact`);

  expect(await undo(run)).toMatchObject({ status: 409 });
  expect(await holdfast.cli(["undo", run.id, "--force"])).toMatchObject({
    code: 1,
    stdout: `Not undone, because the earlier text has been redacted:\n  ${agent.name}: ${path}\n`,
  });
});

test.each([
  ["deleted", null, []],
  ["rewritten", note("Door", "Ask.", { description: "How to get in" }), ["- [Door](door.md) — How to get in"]],
])("redacting a note that was %s erases it from indexes, prompts and proposals", async (_, replacement, entries) => {
  const [path, index] = ["memory/door.md", "memory/INDEX.md"];
  const agent = await keeperOf(holdfast);
  await agent.act([capture("Tea", "Green.")]);
  const files = { [path]: note("Door [quokka]", "Say numbat.\nTwice.", { description: "The word is <wombat>" }) };
  const proposed = { title: "A note", report: "On quokka.", changes: [{ summary: "Add quokka", files }] };
  const { body: proposal } = await http.post(`${agent.base}/proposals`, proposed);
  await http.post(`/v1/proposals/${proposal.id}/apply`, {});
  const [secret] = await agent.versions(path);
  const later = await agent.act([capture("Cake", "Lemon.")]);
  expect(later.system).toMatch(/quokka.*wombat.*numbat/s);

  await agent.commit({ [path]: replacement });
  await http.post(`${agent.base}/versions/${secret.id}/redact`);

  const indexes = await agent.versions(index);
  expect(indexes.map(({ redacted }) => redacted)).toEqual([false, true, true, false]);
  const routes = [
    ...indexes.map(({ id }) => `${agent.base}/files/${index}?version=${id}`),
    `${agent.base}/versions`,
    `/v1/proposals/${proposal.id}`,
    `/v1/runs/${later.id}/calls`,
  ];
  for (const route of routes) expect((await http.get(route)).text).not.toMatch(/quokka|wombat|numbat|Twice/);
  expect((await http.get(routes.at(-1))).text).toContain("Green.");

  expect(await undo(later)).toMatchObject({ status: 200 });
  expect((await agent.file(index)).match(/^- .*/gm)).toEqual(["- [Tea](user_tea.md) — About Tea", ...entries]);
});

test("redacting a captured note takes its name out of the commit's message", async () => {
  const agent = await keeperOf(holdfast);
  const { body } = await http.post(`${agent.base}/notes`, fact("Ann Quill", "-"));
  const [version] = await agent.versions(body.path);
  await agent.commit({ [body.path]: null });
  await http.post(`${agent.base}/versions/${version.id}/redact`);
  expect((await agent.versions(body.path))[1].message).toBe("Capture [REDACTED]");
});
