import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { relaying } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const INDEX = "memory/INDEX.md";
const TEA = "memory/user_tea.md";
const DRINKS = "memory/user_drinks.md";
const note = (name, body, more = "") =>
  `---\nname: ${name}\ndescription: About ${name}\ntype: user\n${more}---\n\n${body}\n`;
const FOLDER = {
  [TEA]: note("Tea", "No milk."),
  [INDEX]: "\uFEFF# Index\r\n\r\n## User Profile\r\n\r\n- [Tea, reworded by hand](user_tea.md)\r\n",
  "workspace/list.txt": "one\n",
};
const CHANGES = [
  {
    summary: "Merge",
    sources: [TEA],
    files: {
      [DRINKS]: note("Drinks", "Tea, no milk."),
      [TEA]: note("Tea", "No milk.", "superseded_by: user_drinks.md\n"),
    },
  },
  { summary: "Extend the list", files: { "workspace/list.txt": "one\ntwo\n" } },
];
const CAPTURE = {
  type: "user",
  name: "Cat",
  description: "Pet",
  confidence: "high",
  sources: ["chat"],
  body: "Has one.",
};

async function proposed(changes = CHANGES, by = http) {
  const agent = await holdfast.agent({}, relaying("atomic_capture", CAPTURE), FOLDER);
  const { status, body } = await by.post(`/v1/agents/${agent.name}/proposals`, { title: "Tidy", changes });
  expect(status).toBe(201);
  const url = `/v1/proposals/${body.id}`;
  const hashes = async () =>
    (await holdfast.list(`/v1/agents/${agent.name}/files`)).map(({ path, sha256 }) => [path, sha256]);
  return { agent, id: body.id, url, hashes, read: async () => (await http.get(url)).body };
}

test("a proposal shows its diff, changes nothing until applied, and is undone to the byte", async () => {
  const { agent, url, read, hashes } = await proposed();
  const before = await hashes();
  const { status, changes } = await read();
  expect(status).toBe("pending");
  expect(changes[1].files).toEqual([
    { path: "workspace/list.txt", action: "update", conflict: false, diff: expect.stringContaining(" one\n+two\n") },
  ]);
  expect(await agent.file(DRINKS)).toBeNull();

  expect((await http.post(`${url}/apply`)).body).toMatchObject({ changes: [1, 2], proposal: { status: "applied" } });
  expect(await agent.file(INDEX)).toBe(
    "\uFEFF# Index\r\n\r\n## User Profile\r\n\r\n- [Drinks](user_drinks.md) — About Drinks\r\n",
  );
  expect((await read()).changes[1].files[0].diff).toBe(changes[1].files[0].diff);

  expect((await http.post(`${url}/undo`)).body.proposal.status).toBe("undone");
  expect(await hashes()).toEqual(before);
  await http.post(`${url}/apply`);
  expect(await agent.file(DRINKS)).toContain("Tea, no milk.");
});

test("a note written meanwhile, and its line in the index, survive the apply and the undo", async () => {
  const { agent, url } = await proposed();
  await agent.run();
  await http.post(`${url}/apply`);
  expect(await agent.file(INDEX)).toMatch(/user_drinks.*user_cat/s);
  await agent.commit({ [INDEX]: `${await agent.file(INDEX)}A remark.\r\n` });

  await http.post(`${url}/undo`);
  const index = await agent.file(INDEX);
  expect(index).toMatch(/- \[Tea, reworded by hand\]\(user_tea.md\)\r\n.*user_cat.*A remark/s);
  expect(index).not.toContain("user_drinks");
  expect(await agent.file("memory/user_cat.md")).toContain("Has one.");
});

test("a file that has changed since is a conflict, which can be left out", async () => {
  const { agent, url, read } = await proposed();
  await agent.commit({ [TEA]: note("Tea", "With lemon.") });
  expect((await read()).changes[0].files.find(({ path }) => path === TEA).conflict).toBe(true);
  expect(await http.post(`${url}/apply`)).toMatchObject({
    status: 409,
    body: { error: { code: "conflict", details: [TEA] } },
  });
  expect(await agent.file("workspace/list.txt")).toBe("one\n");

  const { body } = await http.post(`${url}/apply`, { skip_conflicts: true });
  expect(body).toMatchObject({ changes: [2], skipped: [1], proposal: { status: "pending" } });
  expect(await agent.file(TEA)).toContain("With lemon.");
  await agent.commit({ "workspace/list.txt": "three\n" });
  expect((await http.post(`${url}/undo`)).body.error.details).toEqual(["workspace/list.txt"]);
});

test("changes are decided one by one, and each only once", async () => {
  const { agent, url, read } = await proposed();
  const twice = await Promise.all([1, 2].map(() => http.post(`${url}/apply`, { changes: [2] })));
  expect(twice.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await http.post(`${url}/apply`, { changes: [7] })).status).toBe(400);
  expect((await http.post(`${url}/discard`)).body.status).toBe("applied");
  expect((await http.post(`${url}/apply`)).body.error.code).toBe("already_decided");
  expect((await read()).changes[0]).toMatchObject({ status: "discarded", files: [{ diff: null }, { diff: null }] });
  expect(await agent.file(DRINKS)).toBeNull();
  expect(await holdfast.list(`/v1/agents/${agent.name}/proposals?status=pending`)).toEqual([]);
});

test("changes that share a file become one", async () => {
  const { read } = await proposed([...CHANGES, { summary: "Drop", files: { [TEA]: null, "workspace/list.txt": "" } }]);
  const { changes } = await read();
  expect(changes).toMatchObject([{ number: 1, summary: "Merge\nExtend the list\nDrop" }]);
  expect(changes[0].files.map(({ action }) => action).sort()).toEqual(["create", "delete", "update"]);
});

test("applying needs the rights that committing would", async () => {
  const [writer, runner, stranger] = [
    await holdfast.token(["write"]),
    await holdfast.token(["run", "read"]),
    await holdfast.token(["write"], ["other"]),
  ];
  const yaml = `model: claude-haiku-4-5\nalerts: [{url: "https://ops.example.com/", secret: ANY}]\n`;
  const { url, read } = await proposed([{ summary: "Alert", files: { "agent.yaml": yaml } }], writer.http);
  for (const token of [writer, runner, stranger]) expect((await token.http.post(`${url}/apply`)).status).toBe(403);
  expect((await read()).status).toBe("pending");
  expect((await http.post(`${url}/apply`)).status).toBe(200);
});

test("a bad path, a broken configuration and an oversized file are refused when proposed", async () => {
  const agent = await holdfast.agent();
  const url = `/v1/agents/${agent.name}/proposals`;
  const statusOf = async (files) => (await http.post(url, { title: "T", changes: [{ summary: "S", files }] })).status;
  expect(await statusOf({ "../x": "" })).toBe(400);
  expect(await statusOf({ "agent.yaml": "modle: x" })).toBe(422);
  expect(await statusOf({ "a.txt": "x".repeat(2 ** 20 + 1) })).toBe(413);
  expect(await holdfast.list(url)).toEqual([]);
});

test("the command shows a proposal and applies part of it", async () => {
  const { agent, id } = await proposed();
  expect((await holdfast.cli(["proposals", "show", id])).stdout).toMatch(/\[2\] Extend the list \(pending\).*\+two/s);
  expect((await holdfast.cli(["proposals", "apply", id, "--only", "2"])).stdout).toContain("Applied 1 change");
  expect(await agent.file("workspace/list.txt")).toBe("one\ntwo\n");
});
