import { expect, test } from "vitest";
import { sharedHoldfast } from "../support/holdfast.ts";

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
  await agent.commit({ ...notes("pear", 20), ...notes(null, 5), "wiki/new.md": "quince" });
  const during = apply(await readOn(first));
  expect(JSON.stringify(during)).toContain("quince");
  expect(during).toEqual(apply(await readOn((await read()).body)));

  // The second reading has ended the first one's watch.
  expect((await read(first.next_cursor)).body.error.code).toBe("conflict");
  expect((await agent.run()).status).toBe("succeeded");
});
