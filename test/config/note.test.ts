import { expect, test } from "vitest";
import { parseNote } from "../../src/config/note.ts";

const PATH = "memory/user_tea.md";
const NOTE = `---
name: Tea
description: How Bo takes it
type: user
confidence: High
last_seen: 2026-03-04
pinned: yes
superseded_by: null
---

No milk.

---
Ever.
`;
const READ = {
  name: "Tea",
  description: "How Bo takes it",
  type: "user",
  confidence: "high",
  lastSeen: "2026-03-04",
  pinned: true,
  archived: false,
  supersededBy: null,
  expiresAt: null,
  body: "No milk.\n\n---\nEver.",
};

test.each([NOTE, `\uFEFF${NOTE.replaceAll("\n", "\r\n")}`, `\n${NOTE}`])(
  "a note reads the same however saved",
  (text) => {
    expect(parseNote(PATH, text)).toEqual({ note: READ, diagnostics: [] });
  },
);

test("a note with no front matter takes the defaults", () => {
  const note = { name: "user_tea", type: "reference", confidence: "medium", lastSeen: null, body: "Plain." };
  expect(parseNote(PATH, "Plain.")).toMatchObject({ note, diagnostics: [] });
});

test("one broken line is a warning, and loses no field", () => {
  expect(parseNote(PATH, NOTE.replace("How Bo", "Rule: how Bo"))).toMatchObject({
    note: { ...READ, description: "Rule: how Bo takes it" },
    diagnostics: [{ severity: "warning", path: PATH, line: 3 }],
  });
});

test("front matter that is never closed loses no text", () => {
  const text = "---\nname: Tea\n\nNo milk.";
  expect(parseNote(PATH, text)).toMatchObject({ note: { name: "Tea", body: text }, diagnostics: [{ line: 1 }] });
});

test("a date that could be read two ways is not guessed at", () => {
  const parsed = parseNote(PATH, NOTE.replace("2026-03-04", "03/04/2026"));
  expect(parsed).toMatchObject({ note: { lastSeen: null }, diagnostics: [{ severity: "warning", line: 6 }] });
});

test.each([
  ["after a colon", /: /g, ":\u00A0"],
  ["before a colon", /: /g, "\u202F: "],
  ["at the end of a line", /(?<=^---|null|yes|user)\n/g, "\u00A0\n"],
  ["as indentation", /^(?=[a-z_]+:)/gm, "\u00A0\u00A0"],
])("a no-break space %s reads as a space", (_, place, space) => {
  expect(parseNote(PATH, NOTE.replace(place, space))).toEqual(parseNote(PATH, NOTE));
});
