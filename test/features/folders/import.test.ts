import { join } from "node:path";
import { expect, test } from "vitest";
import { importVault } from "../../../src/cli/import/import-vault.ts";
import { readLog } from "../../../src/cli/import/log.ts";
import { readPolicy } from "../../../src/cli/import/policy.ts";
import { MODELS, startHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";

const holdfast = await startHoldfast();
const { http, client } = holdfast;

const MODEL = `## Default model\n${MODELS.anthropic}\n`;
const NOW = new Date().toISOString();
const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const RUN = {
  ts: NOW,
  run_id: "run-1",
  trigger: "cron",
  model: "claude-haiku-4-5",
  status: "ok",
  input_tokens: 9,
  cost_usd: 40,
};
const LOG = lines(
  RUN,
  { ts: NOW, trigger: "helper", parent_run_id: "run-1", cost_usd: 0.5 },
  { ts: NOW, trigger: "tool_call" },
);
const POLICY = "cost_caps: {daily_usd: 10}\ntools: {deny: [run_code]}\nagents:\n  ada: {cost_caps: {daily_usd: 1}}\n";

const VAULT = {
  "policy.md": `# Policy\n\n\`\`\`yaml\n${POLICY}\`\`\`\n`,
  "_dashboard/index.html": "",
  ".personas/calm/SOUL.md": "Calm.",
  "Ada/model.md": MODEL,
  "Ada/judges.md": "Judge all.",
  "Ada/persona.link.md": "persona_id: calm\n",
  "Ada/memory/user_tea.md": "Third",
  "Ada/memory/.versions/user_tea/20260101T100000000001Z_00000000.md": "First",
  "Ada/memory/.versions/user_tea/20260101T100000000002Z_00000000.md": "Second",
  "Ada/memory/.versions/user_gone/20260201T100000000000Z_00000000.md": "Deleted since",
  "Ada/log/2026-01/2026-01-01.jsonl": `${LOG}{broken\n`,
  "broken/model.md": "## Default model\n",
  "studio/roles/writer/PROMPT.md": "You write.",
  "studio/roles/writer/model.md": MODEL,
  "studio/roles/writer/tools.md": "## Write paths\n- memory/\n",
  "studio/roles/editor/model.md": MODEL,
  "studio/projects/novel/canon.md": "It rains.",
  "studio/projects/novel/policy/tone/plain.md": "Be plain.",
  "studio/projects/novel/queue/queued/writer/1.md": "Chapter one",
  "studio/projects/novel/agents/writer/tools.override.md": "## Hard NOs\n- No puns\n",
  "studio/projects/novel/agents/writer/roster.md": "## Delegate to\n- editor\n",
  "studio/projects/novel/agents/editor/memory/INDEX.md": "",
};

const text = async (agent, path) => (await http.get(`/v1/agents/${agent}/files/${path}`)).text;

test("a vault's root comes over with its cascades, history, runs and policy, and what did not is listed", async () => {
  const root = scratch(VAULT);
  await importVault({ client, root, dryRun: true });
  expect(await holdfast.list("/v1/agents")).toEqual([]);

  const { code, stdout } = await holdfast.cli(["import", ".", "--json"], { cwd: root });
  const { items, left_out } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(items.map(({ agent, status }) => `${agent} ${status}`)).toEqual([
    "ada imported",
    "broken refused",
    "novel-editor imported",
    "novel-writer imported",
  ]);
  expect(left_out.map(({ path }) => path).sort()).toEqual([
    "Ada/judges.md",
    "Ada/log",
    "Ada/log/2026-01/2026-01-01.jsonl",
    "_dashboard",
    "studio/projects/novel/queue",
  ]);

  expect((await http.get("/v1/settings")).body).toMatchObject({
    budget: { daily_usd: 10 },
    deny: [{ tool: "run_code" }],
  });
  expect((await http.get("/v1/agents/ada")).body.permission_mode).toBe("safe");
  expect(await text("ada", "persona/SOUL.md")).toBe("Calm.");
  expect((await http.get("/v1/agents/novel-writer")).body.delegates).toEqual(["novel-editor"]);
  expect(await text("novel-writer", "tools.md")).toMatch(/Write paths[\s\S]*No puns/);
  expect((await holdfast.list("/v1/agents/novel-writer/files?prefix=persona/")).map(({ path }) => path)).toEqual([
    "persona/ROLE.md",
    "persona/project-canon.md",
    "persona/project-policy-tone--plain.md",
  ]);

  const versions = await holdfast.list("/v1/agents/ada/versions?path=memory/user_tea.md");
  expect(await Promise.all(versions.map(({ id }) => text("ada", `memory/user_tea.md?version=${id}`)))).toEqual([
    "Third",
    "Second",
    "First",
  ]);
  expect(versions[2].created_at).toBe("2026-01-01T10:00:00.000Z");
  expect(await holdfast.list("/v1/agents/ada/versions?path=memory/user_gone.md")).toMatchObject([
    { deleted: true },
    { deleted: false },
  ]);

  const [run] = await holdfast.list("/v1/runs?agent=ada&trigger=cron");
  expect(await holdfast.ended(run)).toMatchObject({
    imported: true,
    status: "succeeded",
    model: "anthropic/claude-haiku-4-5",
  });
  expect(await holdfast.list(`/v1/runs?parent_run_id=${run.id}`)).toHaveLength(1);
  expect((await http.get("/v1/agents/ada/budget")).body.daily).toMatchObject({ cap_usd: 1, spent_usd: 0 });
  expect((await http.get("/v1/costs/check")).body.agrees).toBe(true);

  expect((await importVault({ client, root })).items[0]).toMatchObject({ status: "exists", runs: 0 });
  expect((await http.get("/v1/costs?agent=ada")).body.total_usd).toBe(40.5);
});

test("a policy never raises a cap that was chosen, and one with a typo stops the import", async () => {
  await holdfast.settings({ budget: { daily_usd: 3 } });
  const root = scratch({ "policy.md": "cost_caps: {daily_usd: 50}", "bo/model.md": MODEL });
  expect(await importVault({ client, root })).toMatchObject({
    left_out: [{ reason: expect.stringContaining("stays at $3.00") }],
  });

  const slip = scratch({ "policy.md": "# Policy\n```yaml\ncost_caps:\n  dayly_usd: 1\n```", "cy/model.md": MODEL });
  await expect(importVault({ client, root: slip })).rejects.toThrow(`${join(slip, "policy.md")}:4: error`);
  expect((await http.get("/v1/agents/cy")).status).toBe(404);
});

test("a policy and a log read the same as Windows saves them", () => {
  const saved = (plain) => `\uFEFF${plain.replaceAll("\n", "\r\n")}`;
  const policyOf = (content) => ({ ...readPolicy(scratch({ "Policy.md": content })), path: "" });
  for (const form of [POLICY, `---\n${POLICY}---\nProse.\n`, VAULT["policy.md"]])
    expect(policyOf(saved(form))).toEqual(policyOf(POLICY));

  const logOf = (content) => readLog("ada", new Map([["log/a.jsonl", Buffer.from(content)]]));
  expect(logOf(saved(LOG))).toEqual(logOf(LOG));
  expect(logOf(LOG).runs).toHaveLength(2);
});

test("a policy that is empty, or partly outside its fence, is refused", () => {
  const read = (content) => () => readPolicy(scratch({ "policy.md": content }));
  expect(read("")).toThrow("sets nothing");
  expect(read("cost_caps: {daily_usd: 1}\n```yaml\ntools: {deny: [a]}\n```")).toThrow(
    ":1: error: This `cost_caps` is not read",
  );
});

test("times as Python prints them are read, and an unknown status is reported", () => {
  const log = lines({ ts: "2026-05-06 07:00:00-0500", status: " OK " }, { ts: NOW, status: "fine" });
  expect(readLog("ada", new Map([["log/a.jsonl", Buffer.from(log)]]))).toMatchObject({
    runs: [{ created_at: "2026-05-06T12:00:00.000Z", status: "succeeded" }, { status: "failed" }],
    leftOut: [{ reason: expect.stringContaining('"fine"') }],
  });
});
