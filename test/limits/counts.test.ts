import { sql } from "drizzle-orm";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { Register } from "../../src/fleet/register.ts";
import { agents } from "../../src/fleet/schema.ts";
import { logDays } from "../../src/ledger/run-log.ts";
import { runs } from "../../src/ledger/schema.ts";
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
    ledger.insert(runs).values(rows).run();
  }

  const queries = vi.spyOn(ledger, "select");
  const counts = [];
  for await (const day of logDays(ledger, "ada")) counts.push((await Array.fromAsync(day.runs)).flat().length);
  expect(counts).toEqual(Array(700).fill(3));
  expect(queries).toHaveBeenCalledTimes(4);
});

test("a full fleet takes no new agent until one is deleted", () => {
  const db = objectDatabase("fleet");
  const agent = { revision: 1, paused: false, deleted: false, description: "", keywords: [], model: "", caps: {} };
  const add = db
    .insert(agents)
    .values({ ...agent, name: sql.placeholder("name") })
    .prepare();
  for (let index = 0; index < LIMITS.agents; index++) add.run({ name: `a${index}` });
  const register = new Register(db);
  expect(() => register.checkRoom()).toThrow("5000 agents");
  register.update({ ...agent, name: "a0", revision: 2, deleted: true });
  expect(() => register.checkRoom()).not.toThrow();
});
