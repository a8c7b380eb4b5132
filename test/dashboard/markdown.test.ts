import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isCheapToParse } from "../../dashboard/src/ui/markdown-limits.ts";

test("a long, ordinary document is rendered as Markdown", () => {
  expect(isCheapToParse(readFileSync(new URL("../../docs/dashboard.md", import.meta.url), "utf8"))).toBe(true);
  expect(isCheapToParse("A **bold** word and a [link](https://example.com).\r\n\r\n".repeat(800))).toBe(true);
  expect(isCheapToParse(`Title\n${"-".repeat(120)}`)).toBe(true);
});

test.each(["a_*", "[", "[a](", "> ", ">", "- ", "1. "])(
  "2,000 times %j is too slow to parse, and stays text",
  (unit) => {
    expect(isCheapToParse(`${unit.repeat(2000)}a`)).toBe(false);
  },
);
