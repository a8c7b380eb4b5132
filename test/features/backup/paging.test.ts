import { expect, test } from "vitest";
import { BackupPage } from "../../../src/contract/backup.ts";
import { sharedHoldfast, startHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

/** The tables and entries that pages add up to, as a restore applies them. */
function apply(pages) {
  const rows = new Map();
  for (const { tables, entries } of pages) {
    for (const { name, rows: written, removed = [] } of tables) {
      for (const [rowid] of removed) rows.delete(`${name}/${rowid}`);
      for (const row of written) rows.set(`${name}/${row[0]}`, row);
    }
    for (const [key, value] of entries) rows.set(key, value);
  }
  return Object.fromEntries(rows);
}

test("an agent that changes while it is read is copied as it was at the last page", async () => {
  const notes = (word, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`wiki/${n}.md`, word && `${word} ${n}`]));
  const agent = await holdfast.agent({}, "OK.", notes("apple", 300));
  const read = (cursor = "") => holdfast.http.get(`/v1/backup/pages?store=agent/${agent.name}&cursor=${cursor}`);
  async function readOn(first) {
    const pages = [first];
    while (pages.at(-1).next_cursor) pages.push((await read(pages.at(-1).next_cursor)).body);
    return pages;
  }

  const { body: first } = await read();
  expect(first.next_cursor).not.toBeNull();
  await agent.commit({ ...notes("pear", 300), ...notes(null, 5), "wiki/new.md": "quince" });
  const pages = await readOn(first);
  for (const page of pages) expect(BackupPage.safeParse(page).error).toBeUndefined();
  const during = apply(pages);
  expect(JSON.stringify(during)).toContain("quince");
  expect(during).toEqual(apply(await readOn((await read()).body)));

  // The second reading has ended the first one's watch.
  expect((await read(first.next_cursor)).body.error.code).toBe("conflict");
  expect((await agent.run()).status).toBe("succeeded");
});

test("a ledger and a bucket of several pages come back whole, and in order", async () => {
  const { http } = await startHoldfast();
  const { body: manifest } = await http.post("/v1/backup");
  // The first page fills by its rows, and the second by its bytes.
  const rows = Array.from({ length: 1100 }, (_, n) => [
    `row${n}`,
    "a",
    "b",
    null,
    n < 1000 ? "{}" : `"${"é".repeat(15_000)}"`,
    n,
  ]);
  const blobs = Array.from({ length: 205 }, (_, n) => ({
    key: `agents/a/${1000 + n}`,
    size: 4,
    offset: 0,
    base64: btoa(`${1000 + n}`),
  }));
  const audit = (rows) => ({
    tables: [{ name: "audit", columns: ["id", "actor", "action", "agent", "details", "created_at"], rows }],
  });
  const stores = {
    fleet: [{}],
    ledger: [audit(rows.slice(0, 1000)), audit(rows.slice(1000))],
    blobs: [{ blobs: blobs.slice(0, 200) }, { blobs: blobs.slice(200) }],
  };
  await http.post("/v1/restore", manifest);
  for (const [store, pages] of Object.entries(stores)) {
    for (const [n, page] of pages.entries()) {
      const place = {
        store,
        format: manifest.formats[store],
        first: n === 0,
        next_cursor: pages[n + 1] ? "more" : null,
      };
      expect((await http.post(`/v1/restore/${manifest.id}/pages`, { ...place, ...page })).status).toBe(200);
    }
  }
  expect((await http.post(`/v1/restore/${manifest.id}/finish`)).body.done).toBe(true);

  async function pagesOf(store, cursor = "") {
    const { body } = await http.get(`/v1/backup/pages?store=${store}&cursor=${cursor}`);
    return [body, ...(body.next_cursor ? await pagesOf(store, body.next_cursor) : [])];
  }
  const [ledger, bucket] = await Promise.all([pagesOf("ledger"), pagesOf("blobs")]);
  expect([ledger.length, bucket.length]).toEqual([3, 2]);
  const read = ledger.flatMap(({ tables }) => tables).flatMap((table) => table.rows);
  expect(read.filter(([id]) => id.startsWith("row"))).toEqual(rows);
  expect(bucket.flatMap((page) => page.blobs)).toEqual(blobs);
});
