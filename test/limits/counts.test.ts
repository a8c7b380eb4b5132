import { sql } from "drizzle-orm";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { Secrets } from "../../src/core/auth/secrets.ts";
import { createToken, revokeToken } from "../../src/core/auth/tokens.ts";
import { AgentRegistry } from "../../src/core/fleet/registry.ts";
import { agents } from "../../src/core/fleet/schema.ts";
import { ledgerRuns } from "../../src/core/ledger/schema.ts";
import { loadSuite } from "../../src/features/evals/plan.ts";
import { logDays } from "../../src/features/folders/run-log.ts";
import { teamRegistry } from "../../src/features/teams/registry.ts";
import { objectDatabase } from "../support/object-storage.ts";

const DAY_MS = 86_400_000;

test("an export reads years of runs in a few of the 1,000 queries that a request has", async () => {
  const ledger = objectDatabase("ledger");
  const tokens = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
  const run = { agent: "ada", revision: 1, trigger: "cron", status: "succeeded", input: "", model: "", ...tokens };
  for (let day = 1; day <= 700; day++) {
    const times = { created_at: day * DAY_MS, ended_at: day * DAY_MS };
    const rows = [0, 1, 2].map((nth) => ({
      ...run,
      ...times,
      id: `ada.${day}-${nth}`,
      cost: 0,
      cost_estimated: false,
    }));
    ledger.insert(ledgerRuns).values(rows).run();
  }

  const queries = vi.spyOn(ledger, "select");
  const counts = [];
  for await (const day of logDays(ledger, "ada")) counts.push((await Array.fromAsync(day.runs)).flat().length);
  expect(counts).toEqual(Array(700).fill(3));
  expect(queries).toHaveBeenCalledTimes(4);
});

test("an eval of more cases than a request has subrequests is refused without reading them all", async () => {
  const paths = Array.from({ length: 10_001 }, (_, index) => `evals/golden/${index}.md`);
  const read = vi.fn(async () => Buffer.from("## Input\n> Hi\n## Assertions\ncontains: Hi\n"));
  await expect(loadSuite({ commit: null, paths, read })).rejects.toThrow("at most 200 cases");
  expect(read).toHaveBeenCalledTimes(LIMITS.evalCases + 1);
});

test("a full fleet takes no new agent until one is deleted", () => {
  const db = objectDatabase("fleet");
  const agent = { revision: 1, paused: false, deleted: false, description: "", keywords: [], model: "", caps: {} };
  const add = db
    .insert(agents)
    .values({ ...agent, name: sql.placeholder("name") })
    .prepare();
  for (let index = 0; index < LIMITS.agents; index++) add.run({ name: `a${index}` });
  const registry = new AgentRegistry(db);
  expect(() => registry.checkRoom()).toThrow("5000 agents");
  registry.update({ ...agent, name: "a0", revision: 2, deleted: true });
  expect(() => registry.checkRoom()).not.toThrow();
});

const numbers = (count) => sql`with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count})`;

test("past the most tokens, a new one is refused until one is revoked", async () => {
  const ledger = objectDatabase("ledger");
  ledger.run(sql`${numbers(LIMITS.tokens)} insert into tokens (id, hash, name, scopes, created_at)
    select 't' || i, 'h' || i, 'app', '["read"]', 0 from n`);
  const create = () => createToken(ledger, { name: "app", scopes: ["read"] }, 0);
  await expect(create()).rejects.toThrow("100000 tokens");
  await revokeToken(ledger, "t1");
  await expect(create()).resolves.toMatchObject({ name: "app" });
});

test("past the most secrets, a new one is refused, and one that exists can be replaced", async () => {
  const ledger = objectDatabase("ledger");
  ledger.run(
    sql`${numbers(LIMITS.secrets)} insert into secrets (name, sealed, updated_at) select 'S' || i, '', 0 from n`,
  );
  const secrets = new Secrets({ ledger, keys: ["a-key-for-this-test-0123456789abcdef"] });
  await expect(secrets.put("NEW", "quince", { now: 0, onlyIfNew: false })).rejects.toThrow("20000 secrets");
  await secrets.put("S1", "quince", { now: 0, onlyIfNew: false });
  expect(await secrets.read("S1")).toBe("quince");
});

test("past the most teams, a new one is refused until one is deleted", () => {
  const stored = new Map();
  const kv = {
    get: (key) => stored.get(key),
    put: (key, value) => stored.set(key, value),
    delete: (key) => stored.delete(key),
    list: ({ prefix, limit }) => [...stored].filter(([key]) => key.startsWith(prefix)).slice(0, limit),
  };
  const fleet = { ctx: { storage: { kv } } };
  const { update, checkRoom } = teamRegistry.methods;
  for (let index = 0; index < LIMITS.teams; index++) update(fleet, [{ name: `t${index}`, summary: {} }]);
  expect(() => checkRoom(fleet)).toThrow("5000 teams");
  update(fleet, [{ name: "t0", summary: null }]);
  expect(() => checkRoom(fleet)).not.toThrow();
});
