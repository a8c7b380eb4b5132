import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isTame } from "../../dashboard/src/ui/markdown-limits.ts";

test("a long, ordinary document is rendered as Markdown", () => {
  expect(isTame(readFileSync(new URL("../../docs/dashboard.md", import.meta.url), "utf8"))).toBe(true);
  expect(isTame("A **bold** word and a [link](https://example.com).\r\n\r\n".repeat(800))).toBe(true);
  expect(isTame(`Title\n${"-".repeat(120)}`)).toBe(true);
});

test.each(["a_*", "[", "[a](", "> ", ">", "- ", "1. "])(
  "2,000 times %j is too slow to parse, and stays text",
  (unit) => {
    expect(isTame(`${unit.repeat(2000)}a`)).toBe(false);
  },
);
