import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeApproval } from "../../src/cli/approval-prompt.ts";
import { dollars, excerpt, shellQuote, table } from "../../src/cli/format.ts";
import { printable } from "../../src/cli/terminal.ts";

test("no control character but tab and line ends survives, however the text is split", async () => {
  const piece = fc.string({ unit: fc.constantFrom(..."\x1b[2J\x07\x9b\x7f\b\0\r\n\ta") });
  const property = fc.property(fc.array(piece), (pieces) => {
    expect(
      pieces
        .map(printable)
        .join("")
        .replaceAll("\r\n", "")
        .replace(/[\t\n]/g, ""),
    ).not.toMatch(/\p{Cc}/u);
  });
  await fc.assert(property, { seed: 1 });
});

test("ordinary text in any script is printed unchanged", () => {
  const text = "Grüße\t你好 👩‍👩‍👧 שלום\r\nمرحبا\n";
  expect(printable(text)).toBe(text);
});

test("an approval escapes each invisible character in its input", () => {
  const input = { to: "a\u202e\u200b\u{e0101}\u3164\u2028é" };
  expect(describeApproval({ input, status: "approved" })).toContain("a\\u{202e}\\u{200b}\\u{e0101}\\u{3164}\\u{2028}é");
});

test("dollars show cents at least and nano-dollars at most", () => {
  expect([0, 1e-9, 0.003325, 1234.5, -0.25].map(dollars)).toEqual([
    "$0.00",
    "$0.000000001",
    "$0.003325",
    "$1,234.50",
    "-$0.25",
  ]);
});

test("an excerpt is one line and never ends in half a character", () => {
  expect(excerpt(" a\n\nb 👋👋👋", 6)).toBe("a b 👋…");
});

test("a newline in a cell does not start a new row", () => {
  expect(table(["a\nb", "long one"], { TEXT: (text) => text, N: (text) => `${text.length}` })).toBe(
    "TEXT      N\na b       3\nlong one  8",
  );
});

test("a folder's name is quoted for the shell only when it must be", () => {
  expect(["agents/triage", "it's $HOME/a"].map(shellQuote)).toEqual(["agents/triage", `'it'\\''s $HOME/a'`]);
});
