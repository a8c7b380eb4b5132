import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkOutbox, checkWork } from "../../../src/features/doctor/work.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { newTag } from "../../support/model-router.ts";

const holdfast = await sharedHoldfast();

const examine = async (agent, query = "") => (await holdfast.http.get(`/v1/agents/${agent.name}/doctor${query}`)).body;
const problemsOf = ({ items }) => items.filter(({ status }) => status !== "pass");
const finding = (check, status, text) =>
  expect.objectContaining({ check, status, message: expect.stringContaining(text), remedy: expect.any(String) });

test("a healthy agent passes every check, and no model is called", async () => {
  const [colleague, secret] = await Promise.all([holdfast.agent(), holdfast.secret()]);
  const agent = await holdfast.agent({
    delegates: [colleague.name],
    webhooks: { tickets: { scheme: "github", secret: secret.name } },
    schedules: { yearly: { cron: "0 7 1 1 *", input: "Go." } },
  });
  const report = await examine(agent);

  expect(problemsOf(report)).toEqual([]);
  expect(report.items.map(({ check }) => check).join(" ")).toBe(
    "folder keys prices caps secrets delegates schedules work outbox",
  );
  expect(agent.calls).toEqual([]);
});

test("each thing that would stop an agent is named, with its remedy", async () => {
  const server = await holdfast.receiver(() => ({ status: 500 }));
  const agent = await holdfast.agent({
    fallback_model: "anthropic/claude-unheard-of",
    review: { rubric: "Be right.", model: "groq/llama-3.1-8b-instant" },
    budget: { per_run_usd: 0.0001, daily_usd: 0.01 },
    delegates: ["nobody-at-all"],
    webhooks: { tickets: { scheme: "github", secret: "UNSET_HOOK" } },
    http_tools: {
      ask: { description: "Asks", url: server.url, headers: { authorization: "$" + "{secrets.UNSET_KEY}" } },
    },
    mcp_servers: { docs: { url: server.url } },
    runners: { "never-started": {} },
    schedules: { yearly: { cron: "0 7 1 1 *", input: "Go." } },
  });
  await holdfast.http.post(`/v1/agents/${agent.name}/schedules/yearly/run`, {});
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`, {});
  const report = await examine(agent);

  expect(report.status).toBe("fail");
  for (const expected of [
    finding("keys", "fail", "groq"),
    finding("prices", "fail", "claude-unheard-of has no price"),
    finding("caps", "fail", "budget.per_run_usd allows $0.0001, too little for a single call"),
    finding("caps", "warn", "budget.daily_usd allows $0.01"),
    finding("secrets", "fail", "UNSET_HOOK"),
    finding("secrets", "fail", "UNSET_KEY"),
    finding("delegates", "fail", "nobody-at-all"),
    finding("mcp", "fail", "docs"),
    finding("runners", "fail", "never connected"),
    finding("schedules", "fail", "yearly"),
    finding("work", "warn", "paused"),
  ])
    expect(report.items).toContainEqual(expected);
  expect((await examine(agent, "?skip=mcp")).items.map(({ check }) => check)).not.toContain("mcp");
  await holdfast.http.delete(`/v1/agents/${agent.name}`);
});

test("the deployment is checked too, but not for a confined token", async () => {
  const { body } = await holdfast.http.get("/v1/doctor?skip=mcp");
  const own = body.items.filter(({ agent }) => agent === null);
  for (const check of ["bindings", "migrations", "keys", "caps"])
    expect(own).toContainEqual(expect.objectContaining({ check, status: "pass" }));
  expect(body.items.length).toBeGreaterThan(own.length);

  const confined = await holdfast.token(["read"], ["somebody"]);
  expect((await confined.http.get("/v1/doctor")).status).toBe(403);
});

test("work is stuck once it has made no progress for a quarter of an hour, however often it woke", () => {
  const minutes = (count) => count * 60_000;
  const waiting = (reason, at) => ({ kind: "run.waiting", reason, message: "It waits.", at });
  const runs = {
    hung: ["running", { kind: "model.started", at: 0 }],
    fresh: ["running", { kind: "model.started", at: minutes(10) }],
    asking: ["waiting", { kind: "approval.requested", at: 0 }, waiting("approval", minutes(19))],
    parent: ["waiting", { kind: "child.started", at: 0 }, waiting("children", 0)],
  };
  const get = (id) => ({ record: { id, status: runs[id][0] }, steps: runs[id].slice(1) });
  const host = {
    runs: { unfinished: new Map(Object.keys(runs).map((id, seq) => [id, { id, seq }])), get },
    now: () => minutes(20),
    paused: () => false,
  };

  expect(checkWork(host)).toMatchObject([
    { status: "fail", message: "Run hung has made no step for 20 minutes." },
    { status: "warn", remedy: expect.stringContaining("holdfast approvals") },
  ]);
});

test("an outbox warns while it retries, and fails for a row that is parked", () => {
  const troubles = [null, "No."].map((refusal) => ({ destination: "ledger", rows: 1, refusal }));
  expect(checkOutbox(troubles).map(({ status }) => status)).toEqual(["warn", "fail"]);
});

test("the command exits with 0, 1 or 2, and --ping makes one tiny call", async () => {
  // The ping has the agent's name in it, and none of its instructions.
  const name = newTag(holdfast.model)
    .toLowerCase()
    .replace(/[^a-z0-9-]/g, "");
  const pinged = holdfast.model.script(name, "OK");
  const [sound, broken] = await Promise.all([holdfast.agent({ name }), holdfast.agent({ delegates: ["nobody"] })]);
  const [passed, failed, unchecked] = await Promise.all([
    holdfast.cli(["doctor", sound.name, "--ping", "--json"]),
    holdfast.cli(["doctor", broken.name]),
    holdfast.cli(["doctor", "no-such-agent"]),
  ]);

  expect(JSON.parse(passed.stdout).items.at(-1)).toMatchObject({ check: "ping", status: "pass" });
  expect(pinged.calls).toMatchObject([{ limit: 16 }]);
  expect(failed.stdout).toMatch(/fail +delegates +The delegate nobody does not exist.\n +→ Push that agent/);
  expect([passed.code, failed.code, unchecked.code]).toEqual([0, 1, 2]);
});

test("the published schema of agent.yaml is the Worker's own; if not, run `npm run schema`", async () => {
  const served = await (await fetch(`${holdfast.url}/agent.schema.json`)).json();
  expect(JSON.parse(readFileSync(new URL("../../../schema/agent.schema.json", import.meta.url), "utf8"))).toEqual(
    served,
  );
});
