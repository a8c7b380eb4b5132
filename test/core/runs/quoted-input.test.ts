import * as fc from "fast-check";
import { expect, test } from "vitest";
import { quoteInputs } from "../../../src/core/runs/workflows/quoted-input.ts";

test("quoted inputs stay within their limit, and a short one is never cut for a long one", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(5000), { maxLength: 20 }), async (lengths) => {
      const inputs = lengths.map((length) => ({ kind: "call", text: "§".repeat(length) }));
      const text = quoteInputs([...inputs, { kind: "answer", text: "The short answer." }], 2000);
      expect(text.split("§").length - 1).toBeLessThanOrEqual(2000);
      expect(text).toContain("The short answer.");
    }),
    { seed: 9 },
  );
});

test("a text that holds an earlier prompt's closing tag does not close its own", () => {
  const earlier = quoteInputs([{ kind: "answer", text: "Hello." }], 1000);
  const lines = quoteInputs([{ kind: "answer", text: earlier }], 1000).split("\n");
  expect(lines.filter((line) => line === lines.at(-1))).toHaveLength(1);
});
