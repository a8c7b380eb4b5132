import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mergeTexts } from "../../src/config/text/merge.ts";

const text = (words) => `${words.split(" ").join("\n")}\n`;
const merge = (base, ours, theirs) => mergeTexts({ base: text(base), ours: text(ours), theirs: text(theirs) });
const schedule = (name, input = "Brief me.") => `  ${name}:\n    timezone: UTC\n    input: ${input}\n    session: a\n`;

test.each([
  ["neighbouring lines", "a b c", "A b c", "a B c", "A B c"],
  ["the same edit, and one more next to it", "a b c", "A B c", "A b c", "A B c"],
  ["an insertion next to an edit", "a b", "a B", "a x b y", "a x B y"],
  ["a deletion next to an edit", "a b c", "a c", "a b C", "a C"],
  ["a deletion next to an insertion", "a b", "a", "a b c", "a c"],
  ["different ones of repeated lines", "x x x x", "A x x x", "x x x B", "A x x B"],
])("edits merge: %s", (_, base, ours, theirs, merged) => {
  expect([merge(base, ours, theirs), merge(base, theirs, ours)]).toEqual([text(merged), text(merged)]);
});

test.each([
  ["one line", "a b c", "a X c", "a Y c"],
  ["an edit of a deleted line", "a b c", "a c", "a B c"],
  ["insertions at one place", "a b", "a x b", "a y b"],
  ["an insertion among deleted lines", "a b c d", "a d", "a b x c d"],
  ["an edit of one of two equal lines, of which one is deleted", "a x x b", "a x b", "a x Y b"],
])("edits conflict: %s", (_, base, ours, theirs) => {
  expect([merge(base, ours, theirs), merge(base, theirs, ours)]).toEqual([undefined, undefined]);
});

test("an edit is never applied to a block that only looks like its own", () => {
  const base = schedule("morning") + schedule("evening");
  const ours = schedule("morning") + schedule("evening", "Sum up.");
  expect(mergeTexts({ base, ours, theirs: schedule("dawn") + base })).toBe(schedule("dawn") + ours);
  expect(mergeTexts({ base, ours, theirs: schedule("morning") + schedule("evening", "Rest.") })).toBeUndefined();
  expect(mergeTexts({ base, ours, theirs: schedule("morning") })).toBeUndefined();
  expect(mergeTexts({ base, ours: `${base}    overlap: queue\n`, theirs: schedule("morning") })).toBeUndefined();
});

test("line endings and a missing last one are kept", () => {
  expect(mergeTexts({ base: "a\r\nb", ours: "A\r\nb", theirs: "a\r\nb\nc" })).toBe("A\r\nb\nc");
});

test("edits of different lines of look-alike blocks are all applied where they were made", async () => {
  const block = fc.array(fc.constantFrom("none", "none", "ours", "theirs"), { minLength: 3, maxLength: 3 });
  const property = fc.property(fc.array(block, { maxLength: 8 }), (blocks) => {
    const editedBy = (...sides) =>
      blocks
        .flatMap((lines, n) => [`block ${n}`, ...lines.map((by, key) => `${key}: ${sides.includes(by) ? by : "old"}`)])
        .join("\n");
    const merged = mergeTexts({ base: editedBy(), ours: editedBy("ours"), theirs: editedBy("theirs") });
    expect(merged).toBe(editedBy("ours", "theirs"));
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test("long texts of few distinct lines merge, up to the limit", () => {
  const lines = (count, seed) =>
    Array.from({ length: count }, (_, n) => `${(Math.imul(n + seed, n) >>> 7) % 2}\n`).join("");
  const [top, bottom, rewritten] = [lines(45_000, 1), lines(45_000, 2), lines(45_000, 3)];
  const file = (first, second, last) => `${first}middle\n${second}end\n${last}\n`;
  const texts = { base: file(top, bottom, "a"), ours: file(rewritten, bottom, "a"), theirs: file(top, bottom, "b") };
  expect(mergeTexts(texts) === file(rewritten, bottom, "b")).toBe(true);

  const padding = "\n".repeat(100_000);
  expect(mergeTexts({ base: `a\nb${padding}`, ours: `A\nb${padding}`, theirs: `a\nB${padding}` })).toBeUndefined();
});
