import { randomBytes } from "node:crypto";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { MIB } from "../../../src/contract/limits.ts";
import { MODELS, sharedHoldfast } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;
const YAML = { "agent.yaml": `model: ${MODELS.anthropic}\n` };

async function upload(name, as = http) {
  const { body } = await as.post(`/v1/agents/${name}/uploads`);
  const path = `/v1/agents/${name}/uploads/${body.id}`;
  return {
    path,
    add: (files, history?) => as.post(`${path}/files`, { files, history }),
    land: (options = {}) => as.post(`${path}/commit`, options),
  };
}

async function exported(name) {
  const entries = Object.entries(unzipSync((await http.get(`/v1/agents/${name}/export`)).bytes));
  return Object.fromEntries(entries.map(([path, bytes]) => [path, Buffer.from(bytes)]));
}

test("changes give the latest version of each path since a commit, and without one the whole folder", async () => {
  const { name, commit } = await holdfast.agent();
  const base = await commit({ "wiki/same.md": "A", "wiki/edited.md": "A", "wiki/gone.md": "A" });
  await commit({ "wiki/edited.md": "BB" });
  const head = await commit({ "wiki/edited.md": "CCC", "wiki/gone.md": null });
  const changes = (query = "") => http.get(`/v1/agents/${name}/changes${query}`);

  expect((await changes(`?since=${base.id}`)).body).toMatchObject({
    head: head.id,
    items: [
      { path: "wiki/edited.md", size: 3, deleted: false },
      { path: "wiki/gone.md", deleted: true, sha256: null },
    ],
  });
  expect((await changes()).body.items.map(({ path }) => path)).toEqual([
    "agent.yaml",
    "wiki/edited.md",
    "wiki/same.md",
  ]);
  expect(await changes("?since=other")).toMatchObject({ status: 400 });
});

test("an upload is invisible until it is committed, and then is one commit whose notes are found", async () => {
  const name = uniqueName("agent");
  const { path, add, land } = await upload(name);
  const picture = randomBytes(2 * MIB + 1);
  await add({ "memory/user_tea.md": "Likes sencha.", "raw/long.txt": `${"filler ".repeat(200_000)} marzipan` });
  await http.put(`${path}/files/raw/picture.bin`, picture);
  expect((await add({ ...YAML, "memory/user_tea.md": "Likes oolong." })).body).toMatchObject({ files: 4 });
  expect((await http.get(`/v1/agents/${name}`)).status).toBe(404);
  expect(await land({ dry_run: true })).toMatchObject({ status: 200, body: { id: null, changed: { length: 4 } } });

  const { status, body } = await land();
  expect(status).toBe(201);
  expect((await land()).body.id).toBe(body.id);
  expect((await holdfast.list(`/v1/agents/${name}/versions`)).map((one) => one.commit_id)).toEqual(
    Array(4).fill(body.id),
  );
  expect(await holdfast.list(`/v1/agents/${name}/search?q=oolong`)).toMatchObject([{ path: "memory/user_tea.md" }]);
  expect(await holdfast.list(`/v1/agents/${name}/search?q=marzipan&in=documents`)).toHaveLength(1);
  expect((await exported(name))["raw/picture.bin"].equals(picture)).toBe(true);
});

test("an upload meets the checks of any commit, and can be fixed after a refusal", async () => {
  const agent = await holdfast.agent();
  const base = await agent.commit({ "wiki/a.md": "Base" });
  await agent.commit({ "wiki/a.md": "Theirs" });
  const { add, land } = await upload(agent.name, (await holdfast.token(["write"])).http);

  await add({ "wiki/a.md": "Mine", "agent.yaml": `${YAML["agent.yaml"]}budget: {dayly_usd: 1}\n` });
  expect((await land({ base_commit: base.id })).body.error).toMatchObject({ code: "conflict", details: ["wiki/a.md"] });
  expect((await land()).body.error.code).toBe("invalid_agent");
  await add({ "agent.yaml": `${YAML["agent.yaml"]}alerts: [{url: "https://a.example", secret: KEY}]\n` });
  expect((await land()).status).toBe(403);
  expect((await add({ "../up.md": "" })).status).toBe(400);
  expect(await agent.file("wiki/a.md")).toBe("Theirs");

  await add(YAML);
  expect((await land()).status).toBe(201);
  expect(await agent.file("wiki/a.md")).toBe("Mine");
});

test("an upload that was aborted is gone, and history is only for a new agent", async () => {
  const agent = await holdfast.agent();
  const { path, add, land } = await upload(agent.name);
  await add({ "wiki/a.md": "Now" }, [{ path: "wiki/a.md", base64: "", at: "2026-01-01T00:00:00Z" }]);
  expect((await land()).status).toBe(409);

  await http.delete(path);
  expect((await add({ "wiki/b.md": "" })).status).toBe(404);
  expect((await land()).status).toBe(404);
});

test("an export has every byte and each run once, also after its log has been pushed back", async () => {
  const files = { "wiki/Zoë 笔记.md": "\uFEFFline\r\n", "raw/empty.txt": "", "raw/a.png": "Stored" };
  const agent = await holdfast.agent({}, "OK.", files);
  const run = await agent.run("Hello");
  const log = `log/${run.created_at.slice(0, 7)}/${run.created_at.slice(0, 10)}.jsonl`;
  await expect.poll(async () => String((await exported(agent.name))[log])).toContain(run.id);

  const first = await exported(agent.name);
  for (const [path, text] of Object.entries(files)) expect(first[path]).toEqual(Buffer.from(text));
  expect(JSON.parse(String(first[log]))).toMatchObject({ status: "ok", cost_usd: run.cost_usd, summary: "Hello" });

  await agent.commit({ [log]: String(first[log]) });
  expect(await exported(agent.name)).toEqual(first);
  expect((await http.get("/v1/agents/nobody-at-all/export")).status).toBe(404);
});

test("an export has the full text of each long input and answer, which a list marks as truncated", async () => {
  const agent = await holdfast.agent({ context_window: 2_000_000 }, ({ input }) =>
    input.includes("Write") ? "é".repeat(2500) : "OK.",
  );
  const runs = [];
  for (const input of ["Write", "Short", ...[1, 2, 3].map((n) => `${n}`.repeat(800_000)), "Write more"])
    runs.push(await agent.run(input));
  const listed = async () => (await holdfast.list(`/v1/runs?agent=${agent.name}`)).filter((run) => run.ended_at);
  await expect.poll(listed).toHaveLength(runs.length);
  expect((await listed()).reverse().map((run) => run.truncated)).toEqual([true, undefined, true, true, true, true]);

  const logs = Object.entries(await exported(agent.name)).filter(([path]) => path.startsWith("log/"));
  const lines = logs.flatMap(([, bytes]) => String(bytes).trim().split("\n")).map((line) => JSON.parse(line));
  expect(lines.map(({ summary, output, truncated }) => [summary.length, output ?? null, truncated])).toEqual(
    runs.map(({ input, output }) => [input.length, output, undefined]),
  );
});

test("uploads that were left open make room for a new one, the longest idle first", async () => {
  const { name } = await holdfast.agent();
  const open = [];
  while (open.length < 8) open.push(await upload(name));
  await open[0].add({ "wiki/a.md": "A" });

  const next = await upload(name);
  const replies = await Promise.all([open[0], open[1], open[2], next].map(({ add }) => add({ "wiki/b.md": "B" })));
  expect(replies.map(({ status }) => status)).toEqual([200, 404, 200, 200]);
});
