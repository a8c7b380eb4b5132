import { randomBytes } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { checkArchive, readPages, writeArchive } from "../../../src/cli/backup/archive.ts";
import { EXAMPLE_AGENT, EXAMPLE_DIR } from "../../../src/cli/paths.ts";
import { pushFolder } from "../../../src/cli/push/push-folder.ts";
import { decide, pending, refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, never, startHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";
import { makeTeam } from "../teams/support.ts";
import { furnish, readAll, SECRET } from "./world.ts";

const start = (key) => startHoldfast({ env: { HOLDFAST_SECRET_KEY: key } });

async function backUp(holdfast) {
  const file = join(scratch(), "all.backup");
  const saved = await holdfast.cli(["backup", file, "--json"]);
  expect(saved).toMatchObject({ code: 0, stderr: expect.stringContaining("Store 1 of") });
  return { ...JSON.parse(saved.stdout), file };
}

async function restore(holdfast, file) {
  const { code, stdout } = await holdfast.cli(["restore", file, "--json"]);
  expect(code, stdout).toBe(0);
  return JSON.parse(stdout);
}

test("a restore gives the same reads and the same spend, even when it was interrupted", async () => {
  const [old, fresh] = await Promise.all([start("one key"), start("one key")]);
  const large = { "documents/scan.bin": { base64: randomBytes(4.5 * 2 ** 20).toString("base64") } };
  const { agent, server, run, reader, keyed, paths } = await furnish(old, large);
  const gone = await makeTeam(old, ["news"], [[agent, { can_send: ["news"] }]]);
  await old.http.delete(gone.path);
  const { file, ...manifest } = await backUp(old);
  const before = await readAll(old, paths);
  expect(manifest).toMatchObject({ agents: 3, teams: 1 });
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(gunzipSync(readFileSync(file)).toString()).not.toContain(SECRET.value);
  expect((await old.cli(["restore", file])).stderr).toContain("not empty: it has the agent capped");

  await pushFolder({ client: fresh.client, agent: EXAMPLE_AGENT, dir: EXAMPLE_DIR });
  const path = `/v1/restore/${manifest.id}`;
  expect((await fresh.http.post("/v1/restore", manifest)).status).toBe(200);
  for await (const page of readPages(file)) {
    expect((await fresh.http.post(`${path}/pages`, page)).status).toBe(200);
    if (JSON.parse(page).store === "fleet") break;
  }
  await fresh.restart();
  for (const reply of [
    await fresh.http.post("/v1/agents/desk/runs", { input: "Hi" }),
    await fresh.http.post("/v1/agents/new/commits", { files: { "agent.yaml": "model: claude-haiku-4-5" } }),
    await fresh.http.post("/v1/backup"),
  ])
    expect(reply).toMatchObject({ status: 503, body: { error: { code: "unavailable" } } });
  expect((await fresh.http.post(`${path}/finish`)).text).toContain("Pages of ledger, blobs are missing");
  expect((await fresh.http.post("/v1/restore", { ...manifest, id: "0".repeat(24) })).status).toBe(409);

  expect(await restore(fresh, file)).toMatchObject({
    cancelled_runs: 0,
    dropped_messages: 0,
    charged_usd: 0,
    paused: true,
    suspended_tokens: 1,
    unreadable_secrets: [],
  });
  expect((await fresh.http.get("/v1/runs", { token: reader.token })).status).toBe(401);
  expect((await fresh.cli(["tokens", "activate", "--all"])).stdout).toBe("Activated 1 token.\n");
  await fresh.http.post("/v1/resume");
  expect(await readAll(fresh, paths)).toEqual(before);
  expect((await fresh.http.get("/v1/agents/hello")).status).toBe(404);
  expect((await fresh.http.get("/v1/runs", { token: reader.token })).status).toBe(200);
  const again = await fresh.http.post("/v1/agents/desk/runs", { input: "Refund me.", session: "chat" }, keyed);
  expect([again.body.id, server.hits.length]).toEqual([run.id, 1]);

  const { calls } = fresh.model.script(agent.cue, "Still here.");
  const next = () => fresh.http.post("/v1/agents/desk/runs", { input: "And now?", session: "chat" });
  expect((await next()).body.output).toBe("Still here.");
  expect(JSON.stringify(calls[0].body)).toContain("Thanks for the quince.");

  // The agent remembers having left this team, and accepts only a later version of it.
  await fresh.http.put(gone.path, gone.definition);
  expect((await fresh.http.get("/v1/agents/desk")).body.tools.map(({ name }) => name)).toContain("send_channel");

  await fresh.settings({ budget: { daily_usd: before["/v1/budget"].daily.spent_usd } });
  expect((await next()).body.error.code).toBe("budget_exceeded");
});

test("work that was in progress is ended and charged, and none of it is done again", async () => {
  const [old, fresh] = await Promise.all([start("one key"), start("another key")]);
  await old.http.put(`/v1/secrets/${SECRET.name}`, { value: SECRET.value });
  const hang = gate();
  const ops = await old.receiver(() => hang.wait());
  const acting = await refundAgent(old, { permission_mode: "yolo", answer: () => hang.wait() });
  const asking = await refundAgent(old, { alerts: [{ url: ops.url }] });
  const calling = await old.agent({ schedules: { often: { cron: "* * * * * *", input: "Tick." } } }, { hold: never });
  const runs = [await acting.agent.start(), await acting.agent.start("Queued."), await asking.agent.start()];
  const approval = await pending(old, runs[2]);
  const team = await makeTeam(old, ["news"], [[calling, { listen: ["news"] }]]);
  await team.post("news");
  await calling.called(1);
  await expect.poll(() => [acting.server.hits.length, ops.hits.length]).toEqual([1, 1]);
  const { daily } = (await old.http.get("/v1/budget")).body;
  const { file } = await backUp(old);
  await old.stop();

  const report = await restore(fresh, file);
  expect(report).toMatchObject({ charged_usd: daily.held_usd, paused: true, unreadable_secrets: [SECRET.name] });
  expect(report.cancelled_runs).toBeGreaterThanOrEqual(5);
  expect(report.dropped_messages).toBeGreaterThanOrEqual(2);
  for (const run of runs)
    expect(await fresh.read(run)).toMatchObject({ status: "cancelled", error: { details: { cause: "restore" } } });
  expect((await fresh.read(runs[0])).tool_calls).toMatchObject([{ status: "unknown" }]);
  expect(await fresh.list("/v1/approvals?status=pending")).toEqual([]);
  expect((await decide(fresh, approval)).status).toBe(409);
  expect((await fresh.http.get("/v1/budget")).body.daily).toMatchObject({
    held_usd: 0,
    spent_usd: expect.closeTo(daily.spent_usd + daily.held_usd, 9),
  });
  const alerts = await fresh.list(`/v1/alerts?agent=${asking.agent.name}`);
  expect(alerts).toMatchObject([{ deliveries: [{ status: "failed" }] }]);
  expect(fresh.model.unscripted.calls).toEqual([]);

  const unreadable = { status: "fail", message: "No key that is set can decrypt DESK_TOKEN." };
  expect(await fresh.list("/v1/doctor?skip=mcp")).toContainEqual(expect.objectContaining(unreadable));
  expect(await fresh.cli(["secrets", "rotate"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("DESK_TOKEN"),
  });

  // Once it is resumed, the schedule goes on and nothing else does.
  const ticks = fresh.model.script(calling.cue, "Tock.");
  await fresh.http.post("/v1/resume");
  await fresh.cron();
  await ticks.called(1);
  expect(await fresh.list(`/v1/runs?trigger=channel`)).toMatchObject([{ status: "cancelled" }]);
  expect([acting.server.hits.length, asking.server.hits.length, ops.hits.length]).toEqual([1, 0, 1]);

  // Nothing that is wrong with a file gets as far as the deployment.
  await expect(checkArchive(`${file}.gone`)).rejects.toThrow(`There is no file ${file}.gone`);
  await expect(checkArchive(scratch())).rejects.toThrow("is a folder");
  const whole = readFileSync(file);
  const text = gunzipSync(whole).toString();
  const flipped = Buffer.from(whole).fill(7, 2000, 2004);
  const newer = join(scratch(), "newer.backup");
  await writeArchive(newer, { ...report, release: "9.0.0", formats: { ...report.formats, agent: 99 } }, []);
  for (const [bytes, cause] of [
    [whole.subarray(0, -100), "is truncated"],
    [gzipSync(text.slice(0, text.lastIndexOf('{"end"'))), "is truncated"],
    [flipped, "is damaged"],
    [gzipSync(text.replace("Queued.", "Quoted.")), "is damaged: its checksum is wrong"],
    [text, "is not a backup"],
    [gzipSync(text.replace('"holdfast_backup":1', '"holdfast_backup":2')), "is from a newer release"],
    [readFileSync(newer), "from a newer release of Holdfast (9.0.0): its agent has format 99"],
  ]) {
    writeFileSync(file, bytes);
    expect(await fresh.cli(["restore", file])).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  }
});
