import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { ledgerRuns } from "../../src/core/ledger/schema.ts";
import { cancelErasedRuns } from "../../src/core/ledger/write.ts";
import { objectDatabase } from "../support/object-storage.ts";

/** The answer to `query` in a store that had these rows under 0.1.0, and has been migrated since. */
function migrated(store, rows, query) {
  using sqlite = new DatabaseSync(":memory:");
  const files = globSync(join(import.meta.dirname, "../../migrations", store, "*.sql")).sort();
  const [first, ...later] = files.map((file) => readFileSync(file, "utf8"));
  for (const statements of [first, ...rows, ...later]) sqlite.exec(statements);
  return sqlite.prepare(query, { returnArrays: true }).all();
}

test("a commit that the dashboard may have made counts as an edit, whatever its message", () => {
  const commits = [
    ["First", "a"],
    ["Edit a", "a"],
    ["Lower the cap", "a"],
    ["", "a"],
    ["Saved on disk", "a"],
    ["Release 2", "a", "b"],
  ];
  const rows = commits.flatMap(([message, ...paths], seq) => [
    `insert into commits values (${seq}, 'c${seq}', 'admin', '${message}', null, 0)`,
    ...paths.map(
      (path) =>
        `insert into versions (id, commit_seq, path, size, deleted) values ('${path}${seq}', ${seq}, '${path}', 1, 0)`,
    ),
  ]);
  const edits = migrated("agent", rows, "select message from commits where source = 'edit'");
  expect(edits).toEqual([["Edit a"], ["Lower the cap"]]);
});

test("a deleted run that was left unfinished in the ledger is cancelled, and no other", () => {
  const ledger = objectDatabase("ledger");
  const tokens = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
  const run = { agent: "ada", trigger: "api", input: "", model: "", cost: 0, cost_estimated: false, created_at: 7 };
  const rows = [
    { id: "a", revision: Number.MAX_SAFE_INTEGER, status: "queued" },
    { id: "b", revision: Number.MAX_SAFE_INTEGER, status: "succeeded", ended_at: 9 },
    { id: "c", revision: 1, status: "queued" },
  ];
  ledger
    .insert(ledgerRuns)
    .values(rows.map((row) => ({ ...run, ...tokens, ...row })))
    .run();
  cancelErasedRuns(ledger);
  expect(ledger.select().from(ledgerRuns).orderBy(ledgerRuns.id).all()).toMatchObject([
    { status: "cancelled", ended_at: 7 },
    { status: "succeeded", ended_at: 9 },
    { status: "queued", ended_at: null },
  ]);
});
