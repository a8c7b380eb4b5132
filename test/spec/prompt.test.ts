import { expect, test } from "vitest";
import { assemblePrompt } from "../../src/spec/prompt.ts";
import { specOf, withYaml } from "./folder.ts";

const skill = { "skills/tea/SKILL.md": "---\nname: tea\ndescription: Brews tea\n---\nSteep." };
const spec = specOf(withYaml("instructions: Be brief.", skill));
const EMPTY = { index: null, wikiIndex: null, pinned: [], recent: [], journal: null, listed: [] };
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

test("a missing index is made from the notes, whatever their order", () => {
  const listed = ["a", "b"].map((name) => ({ path: `memory/${name}.md`, name, description: "d", type: "user" }));
  const prompt = assemblePrompt(spec, { ...EMPTY, listed });
  expect(prompt[1]).toContain("## User Profile\n\n- [a](a.md) — d\n- [b](b.md) — d");
  expect(assemblePrompt(spec, { ...EMPTY, listed: listed.toReversed() })).toEqual(prompt);
});

test("large memory is cut to whole characters, with the place to read the rest", () => {
  const huge = `x${"🐝".repeat(100_000)}`;
  const notes = Array.from({ length: 9 }, (_, n) => note(`n${n}`, huge));
  const journal = { path: "journal/j.md", text: `${huge}END` };
  const prompt = assemblePrompt(spec, {
    ...EMPTY,
    index: huge,
    wikiIndex: huge,
    pinned: notes,
    recent: notes,
    journal,
  });
  const text = prompt.join("");
  expect(text.length).toBeLessThan(105_000);
  expect(text.isWellFormed()).toBe(true);
  expect(text).toMatch(/in memory\/INDEX.md.*in wiki\/INDEX.md.*in memory\/n0.md.*in journal\/j.md.*END$/s);
});
