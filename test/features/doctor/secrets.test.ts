import { DatabaseSync } from "node:sqlite";
import { drizzle } from "drizzle-orm/sqlite-proxy";
import { expect, test } from "vitest";
import { deriveKey, encrypt } from "../../../src/core/auth/encryption.ts";
import { Secrets } from "../../../src/core/auth/secrets.ts";

test("a survey finds an unreadable secret however many come before it", async () => {
  using database = new DatabaseSync(":memory:");
  database.exec("create table secrets (name text primary key, sealed text, updated_at integer)");
  const insert = database.prepare("insert into secrets values (?, ?, 0)");
  const [ours, another] = await Promise.all(["ours", "another"].map(deriveKey));
  for (let number = 0; number < 1200; number++) insert.run(`A${number}`, await encrypt(`A${number}`, "v", [ours]));
  insert.run("LAST", await encrypt("LAST", "v", [another]));

  const ledger = drizzle(async (sql, params) => ({
    rows: database
      .prepare(sql)
      .all(...params)
      .map(Object.values),
  }));
  expect(await new Secrets({ ledger, keys: ["ours"] }).checkKeys()).toMatchObject({ unreadable: ["LAST"] });
});
