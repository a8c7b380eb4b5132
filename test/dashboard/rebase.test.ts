import { expect, test } from "vitest";
import { rebase } from "../../dashboard/src/pages/settings/rebase.ts";

test("an edit leaves out the values that it does not change", () => {
  const base = { budget: { daily_usd: 25, monthly_usd: null } };
  const current = { budget: { daily_usd: 1, monthly_usd: null } };
  const patch = { budget: { daily_usd: 25, monthly_usd: 90 } };
  expect(rebase(base, patch, current)).toEqual({ budget: { monthly_usd: 90 } });
});

test("lists are merged item by item", () => {
  expect(rebase({ list: ["a", "b"] }, { list: ["b", "c"] }, { list: ["a", "d"] })).toEqual({ list: ["d", "c"] });
});

test.each([
  ["both changed one value", { cap: 1 }, { cap: 2 }, { cap: 3 }, "Someone changed cap"],
  ["both edited one item", { list: ["a"] }, { list: ["b"] }, { list: ["c"] }, "Someone changed list"],
  ["the edited entry is gone", { mine: { input: 1 } }, { mine: { input: 2 } }, {}, "Someone changed mine"],
  ["the added name is taken", {}, { mine: { input: 2 } }, { mine: { input: 1 } }, "mine already exists"],
])("an edit is refused if %s", (_, base, patch, current, message) => {
  expect(() => rebase(base, patch, current)).toThrow(message);
});
