import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { beforeAll, expect, test } from "vitest";
import { sequence, startFaultyHoldfast } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await startFaultyHoldfast();
const { http } = holdfast;
const session = "s";

const call = { type: "tool_call", id: "c1", name: "pay", arguments: "{}" };
const deep = `{"a":${"[".repeat(6000)}${"]".repeat(6000)}}`;

/** What a stored turn may hold. Release 0.1.0 stored such replies as they came. */
const TURNS = {
  "a call with no name": { parts: [{ ...call, name: undefined }] },
  "a call with no id": { parts: [{ ...call, id: undefined }] },
  "arguments that are no text": { parts: [{ ...call, arguments: null }] },
  "arguments nested 6,000 deep": { parts: [{ ...call, arguments: deep }] },
  "text that is null": { parts: [{ type: "text", text: null }, null, call] },
};
const stored = {};

async function waitingRun(options = {}) {
  const http_tools = { pay: { description: "Pays", url: "http://127.0.0.1:9/pay" } };
  const agent = await holdfast.agent({ http_tools }, sequence(calling("pay"), "Fine."));
  return { agent, run: await agent.run("Go.", { session, ...options }) };
}

/** Changes the steps of one kind on disk, in the store that has this run. */
function rewrite({ run }, kind, change) {
  for (const file of globSync(join(holdfast.state, "**/*Agent*/*.sqlite"))) {
    using db = new DatabaseSync(file);
    const hasSteps = db.prepare("select 1 from sqlite_master where name = 'steps'").get();
    if (!hasSteps || !db.prepare("select 1 from runs where id = ?").get(run.id)) continue;
    const { key, data } = db.prepare("select key, data from steps where kind = ?").get(kind);
    db.prepare("update steps set data = ? where key = ?").run(change(data), key);
    return;
  }
  throw new Error("The run's store was not found.");
}

const merging = (fields) => (data) => JSON.stringify({ ...JSON.parse(data), ...fields });

beforeAll(async () => {
  for (const name of [...Object.keys(TURNS), "unvoidable"]) stored[name] = await waitingRun();
  stored.unreadable = await waitingRun({ timeout_s: 3600 });
  await holdfast.kill();
  for (const [name, fields] of Object.entries(TURNS)) rewrite(stored[name], "model.ended", merging(fields));
  rewrite(stored.unvoidable, "approval.requested", merging({ question: null }));
  rewrite(stored.unreadable, "model.ended", (data) => data.slice(1));
  await holdfast.start();
});

test.each(Object.keys(TURNS))("a stored turn with %s is read, cancelled, built on and deleted", async (name) => {
  const { agent, run } = stored[name];
  expect((await holdfast.read(run)).status).toBe("waiting");
  expect(await holdfast.cancel(run)).toMatchObject({ status: "cancelled", tool_calls: [{ status: "error" }] });
  expect((await holdfast.events(run)).at(-1).event).toBe("run.ended");
  expect((await agent.run("Again.", { session })).output).toBe("Fine.");
  for (const more of ["", "/export?format=markdown"])
    expect((await http.get(`/v1/agents/${agent.name}/sessions/${session}${more}`)).status).toBe(200);
  expect((await http.delete(`/v1/agents/${agent.name}`)).status).toBe(200);
});

test("a run whose approval can be neither extended nor voided blocks no other, and still ends", async () => {
  const { agent, run } = stored.unvoidable;
  for (const action of ["pause", "resume"]) await http.post(`/v1/agents/${agent.name}/${action}`);
  expect((await agent.run()).output).toBe("Fine.");
  expect((await holdfast.cancel(run)).status).toBe("cancelled");
  expect(holdfast.log()).toContain("run.ended_in_part");
  expect((await agent.run("Again.", { session })).output).toBe("Fine.");
});

test("a run with a step that cannot be read still times out, and its session continues", async () => {
  const { agent, run } = stored.unreadable;
  await holdfast.setClock(Date.now() + 3_600_000);
  expect((await agent.run("Again.", { session })).output).toBe("Fine.");
  expect((await holdfast.read(run)).status).toBe("timed_out");
});
