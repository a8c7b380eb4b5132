import * as fc from "fast-check";
import { expect, test } from "vitest";
import { generateIndex } from "../../src/config/index-format.ts";
import { assemblePrompt, memoryBlocks, tokensOf } from "../../src/config/prompt.ts";
import { specOf, withYaml } from "./folder.ts";

const skill = { "skills/tea/SKILL.md": "---\nname: tea\ndescription: Brews tea\n---\nSteep." };
const spec = specOf(withYaml("instructions: Be brief.", skill));
const EMPTY = { index: null, wikiIndex: null, pinned: [], recent: [], journal: null };
const RULE = `\n\n${"═".repeat(27)}\n\n`;
const note = (stem, body) => ({ path: `memory/${stem}.md`, text: `---\nname: N\nlast_seen: 2026-01-02\n---\n${body}` });
const shown = (stem, body) =>
  `# ${stem}.md\n\nname: N\ntype: reference\nconfidence: medium\nlast_seen: 2026-01-02\n\n${body}`;

test("the prompt is three blocks, the most stable first", () => {
  const memory = {
    ...EMPTY,
    index: "Index\r\n",
    wikiIndex: "Wiki",
    pinned: [note("a", "A"), note("b", "B")],
    recent: [note("c", "C")],
    journal: { path: "journal/2026-01/2026-01-02.md", text: "Rain." },
  };
  expect(assemblePrompt(spec, memory).map((block) => block.split(RULE))).toEqual([
    ["Be brief.", "# Available skills\n\n- **tea**: Brews tea"],
    [
      "# memory/INDEX.md\n\nIndex",
      "# wiki/INDEX.md\n\nWiki",
      `# Pinned atomic notes\n\n${shown("a", "A")}\n\n---\n\n${shown("b", "B")}`,
    ],
    [`# Recent atomic notes\n\n${shown("c", "C")}`, "# Recent journal\n\n# Journal — 2026-01-02\n\nRain."],
  ]);
});

test("there are no empty blocks, and no skills that cannot be loaded", () => {
  expect(assemblePrompt(specOf(withYaml("tools: []", skill)), EMPTY)).toEqual([]);
});

test("an index that is cut keeps the top of every section", () => {
  const listed = Array.from({ length: 3000 }, (_, n) => ({
    path: `memory/u${n}.md`,
    name: "U",
    description: "",
    type: "user",
  }));
  const index = generateIndex([...listed, { path: "memory/r.md", name: "R", description: "", type: "reference" }]);
  expect(memoryBlocks({ ...EMPTY, index }, 1000)[0]).toMatch(/\(u0.md\).*## Reference\n\n- \[R\]\(r.md\)\n\[The rest/s);
});

test("memory never takes more than its budget", async () => {
  const text = fc
    .tuple(fc.constantFrom("a", "東京\n", "🐝", "# h\n", "word\r\n"), fc.nat(6000))
    .map(([unit, n]) => unit.repeat(n));
  const notes = fc.array(
    text.map((body) => note("n", body)),
    { maxLength: 6 },
  );
  const journal = text.map((text) => ({ path: "journal/j.md", text }));
  const memory = fc.record({ index: text, wikiIndex: text, pinned: notes, recent: notes, journal });
  const property = fc.property(memory, fc.integer({ min: 1000, max: 9000 }), (memory, budget) => {
    const shown = memoryBlocks(memory, budget).join("");
    expect(tokensOf(shown)).toBeLessThanOrEqual(budget);
    expect(shown).not.toMatch(/\p{Surrogate}|\uFFFD/u);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("large memory is cut to whole characters, with the place to read the rest", () => {
  const huge = `x${"🐝".repeat(100_000)}`;
  const notes = Array.from({ length: 9 }, (_, n) => note(`n${n}`, huge));
  const journal = { path: "journal/j.md", text: `${huge}END` };
  const prompt = assemblePrompt(spec, {
    ...EMPTY,
    index: `- [a](a.md)\n`.repeat(9000),
    wikiIndex: huge,
    pinned: notes,
    recent: notes,
    journal,
  });
  const text = prompt.join("");
  expect(tokensOf(text)).toBeLessThan(16_100);
  expect(text.isWellFormed()).toBe(true);
  expect(text).toMatch(/search_memory.*in wiki\/INDEX.md.*in memory\/n0.md.*in journal\/j.md.*END$/s);
});
