import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { parseNote } from "../../../src/config/note.ts";
import { isNote } from "../../../src/config/paths.ts";
import { Capture } from "../../../src/contract/memory.ts";
import { findFencedCaptures, planCapture } from "../../../src/core/files/capture.ts";

const INDEX = "memory/INDEX.md";
const TEA = "memory/user_tea.md";
const tea = { type: "user", name: "Tea", description: "How", confidence: "high", sources: ["chat"], body: "No milk." };

/** Makes the capture twice, as after a crash, and checks that the second time changes nothing. */
async function capture(before, more = {}) {
  async function once(files) {
    const { path, writes } = await planCapture(Capture.parse({ ...tea, ...more }), {
      today: "2026-06-01",
      read: async (path) => files[path] ?? null,
      listed: () =>
        Object.keys(files)
          .filter(isNote)
          .map((path) => ({ path, ...parseNote(path, files[path]).note })),
    });
    return { path, files: { ...files, ...writes } };
  }
  const result = await once(before);
  expect(await once(result.files)).toEqual(result);
  return result;
}

const frontMatter = (text, version = "1.2") => parse(text.split(/^---\r?$/m)[1], { version });

test("a capture writes a note in the vault's format, and its index line", async () => {
  const { files } = await capture({});
  expect(Object.keys(files)).toEqual([TEA, INDEX]);
  expect(files[INDEX]).toBe("# Memory Index\n\n## User Profile\n\n- [Tea](user_tea.md) — How\n");
  expect(files[TEA]).toMatch(/^---\nschema_version: 1\n.*\ncaptured: 2026-06-01\n.*\n---\n\nNo milk.\n$/s);
  expect(frontMatter(files[TEA])).toMatchObject({ name: "Tea", sources: ["chat"], pinned: false, supersedes: null });
});

test("the first index lists the notes that were there before it", async () => {
  const { files } = await capture({ "memory/old (1).md": "Text." });
  expect(files[INDEX]).toContain("- [old (1)](old%20%281%29.md)\n");
});

test("a hand-written index keeps its words and line endings", async () => {
  const index = "\uFEFFMine\r\n\r\n## user profile\r\n\r\n- [Bo](user_bo.md) — see [tea](user_tea.md)\r\nEnd";
  const { files } = await capture({ [INDEX]: index });
  expect(files[INDEX]).toBe(index.replace("- [Bo]", "- [Tea](user_tea.md) — How\r\n- [Bo]"));
});

test("another note of the same name is a conflict that names the remedy", async () => {
  const { files } = await capture({});
  const conflict = { code: "conflict", message: expect.stringContaining('merge_into to "user_tea.md"') };
  await expect(capture(files, { body: "Lemon." })).rejects.toMatchObject(conflict);
});

describe("merging", () => {
  test("keeps both texts, unknown keys, comments, broken lines and line endings", async () => {
    const old = "---\nname: Rule: tea\n# mine\nmood: calm\nsources:\n- diary\nlast_seen: 2020-01-01\n---\nSteamed.\n";
    const { files } = await capture({ [TEA]: old.replaceAll("\n", "\r\n") }, { merge_into: "user_tea", body: "team" });
    const merged =
      "---\nname: Rule: tea\n# mine\nmood: calm\nsources:\n  - diary\n  - chat\nlast_seen: 2026-06-01\n---\n";
    expect(files[TEA]).toBe(`${merged}\nSteamed.\n\nteam\n`.replaceAll("\n", "\r\n"));
  });

  test.each(["Old.", '---\n{"mood": "calm"}\n---\nOld.', "---\n  mood: calm\n---\nOld."])(
    "works on %j",
    async (old) => {
      const { files } = await capture({ [TEA]: old }, { merge_into: TEA });
      const note = { lastSeen: "2026-06-01", body: "Old.\n\nNo milk." };
      expect(parseNote(TEA, files[TEA])).toMatchObject({ note, diagnostics: [] });
      expect(frontMatter(files[TEA]).mood).toBe(old.includes("mood") ? "calm" : undefined);
    },
  );

  test.each(["x".repeat(256_000), "---\nsuperseded_by: new.md\n---\n"])(
    "refuses a full or superseded note",
    async (old) => {
      await expect(capture({ [TEA]: old }, { merge_into: TEA })).rejects.toMatchObject({ code: "conflict" });
    },
  );
});

describe("superseding", () => {
  test("marks the old note and drops its index line, and can be reversed", async () => {
    const second = await capture((await capture({})).files, { name: "Coffee", supersedes: "user_tea.md" });
    expect(parseNote(TEA, second.files[TEA]).note).toMatchObject({ supersededBy: "user_coffee.md", body: "No milk." });
    expect(second.files[INDEX].match(/user_\w+/g)).toEqual(["user_coffee"]);
    const third = await capture(second.files, { supersedes: "user_coffee.md" });
    expect(parseNote(TEA, third.files[TEA]).note.supersededBy).toBeNull();
    expect(third.files[INDEX].match(/user_\w+/g)).toEqual(["user_tea"]);
  });

  test("a note of the same name is replaced in place", async () => {
    const { files } = await capture((await capture({})).files, { description: "New", body: "Lemon.", supersedes: TEA });
    expect(parseNote(TEA, files[TEA]).note).toMatchObject({ body: "Lemon.", supersededBy: null });
    expect(files[INDEX]).toMatch(/Profile\n\n- \[Tea\]\(user_tea.md\) — New\n$/);
  });
});

test.each(["../persona/SOUL.md", "persona/SOUL.md", "..\\x.md", "INDEX.md", "nothing.md"])(
  "%s cannot be merged into or superseded",
  async (file) => {
    const files = { "persona/SOUL.md": "", "memory/../persona/SOUL.md": "", "memory/..\\x.md": "", [INDEX]: "" };
    for (const key of ["merge_into", "supersedes"]) {
      await expect(capture(files, { [key]: file })).rejects.toMatchObject({ code: "not_found" });
    }
  },
);

test("names in any script get distinct files of a length that disks allow", async () => {
  const names = [
    "Q3: plan — draft!",
    "お茶",
    "чай",
    "चाय",
    "🐝",
    "🍯",
    "Bo 🐝",
    "Bo 🍯",
    "茶".repeat(79),
    "茶".repeat(80),
  ];
  const paths = await Promise.all(names.map(async (name) => (await capture({}, { name })).path));
  expect(paths.slice(0, 4)).toEqual(["q3_plan_draft", "お茶", "чай", "चाय"].map((slug) => `memory/user_${slug}.md`));
  expect(new Set(paths).size).toBe(names.length);
  expect(Math.max(...paths.map((path) => Buffer.byteLength(path)))).toBeLessThan(255);
});

test("no name, description or body breaks the front matter or the index", async () => {
  const unit = fc.constantFrom(..."\n\r :#-[]()\"'\\*&|`<é1\u2028", "---", "no", "](x.md)", "$&", "2026-01-01");
  const text = fc.string({ unit, minLength: 1, maxLength: 7 }).filter((value) => value.trim() !== "");
  const property = fc.asyncProperty(text, text, text, async (name, description, body) => {
    const { path, files } = await capture({}, { name, description, body });
    const flat = (value) => value.replace(/\s+/g, " ").trim();
    const expected = { name: flat(name), description: flat(description) };
    expect(parseNote(path, files[path])).toMatchObject({ note: expected, diagnostics: [] });
    expect(frontMatter(files[path], "1.1")).toMatchObject(expected);
    expect(files[INDEX].trimEnd().split("\n")).toHaveLength(5);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("fenced captures are found, but not quoted or unfinished ones", () => {
  const text = [
    'Noted.\r\n```atomic_capture\r\n{"a":1}\r\n```',
    "````atomic_capture\n{\n```\n}\n````",
    '````md\n```atomic_capture\n{"quoted":1}\n```\n````',
    '```atomic_capture\n{"cut',
  ].join("\n");
  expect(findFencedCaptures(text)).toEqual(['{"a":1}', "{\n```\n}"]);
});
