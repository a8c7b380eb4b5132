import { expect, test } from "vitest";
import { failedAssertions } from "../../../src/features/evals/assertions.ts";
import { gradeOf } from "../../../src/features/evals/grading.ts";
import { readSuite } from "../../../src/features/evals/suite.ts";

const suiteOf = (text) => readSuite(new Map([["evals/golden/edge/a.md", text]]));
const CASE = "---\ntest_id: 7\n---\n## Input\n> Hi\n## Assertions\ncontains: Café\n";

test.each([
  [["cited", "wrong"], 2],
  [["cited", "cited", "cited", "right", "wrong"], 4],
  [["wrong"], 1],
])("the facts %j give a missing factual_accuracy of %i", (facts, score) => {
  const factual_checks = facts.map((kind) => ({
    claim: "",
    stated_in_response: true,
    value_correct: kind !== "wrong",
    cited: kind === "cited",
  }));
  const rubric = { weights: { tone: 1, factual_accuracy: 1 }, threshold: 4 };
  expect(gradeOf(rubric, { tone: { score: 5 }, hard_fails: [], factual_checks }).weighted_score).toBe((5 + score) / 2);
});

test("a case reads the same with a byte order mark, CRLF and capitals in its headings", () => {
  const saved = `\uFEFF${CASE.replaceAll("\n", "\r\n").replace("Input", "INPUT")}`;
  expect(suiteOf(saved)).toEqual(suiteOf(CASE));
  expect(suiteOf(saved).cases).toMatchObject([{ id: "7", category: "edge", input: "Hi" }]);
});

test.each([
  [CASE.replace("Assertions", "Asertions"), "change its heading to `## assertions`"],
  [CASE.replace("test_id", "assert"), "put it under `## Assertions`"],
  ["## Input\nHi", "Nothing checks this case"],
  [
    "---\njudge: false\n---\n## Input\nHi\n## Pass criteria\nKind\n## Assertions\nmax_usd: 1",
    "Nothing checks this case",
  ],
  [`${CASE}## Expected output\nA greeting`, "change its heading to `## expected behavior`"],
  [`${CASE}## Acceptance criteria\nA greeting`, "change its heading to `## pass criteria`"],
  [CASE.replace("test_id", "untrused"), "did you mean `untrusted`"],
  [CASE.replace("> Hi", ""), "has no input"],
])("a typo never leaves a case unchecked: %#", (text, message) => {
  expect(suiteOf(text).diagnostics[0].message).toContain(message);
});

test("each assertion holds or says why not", () => {
  const more = "not_contains: [sorry]\nschema: {type: object, required: [a]}\ntools_not_called: [pay]\nmax_usd: 0.5";
  const [{ assertions }] = suiteOf(`${CASE}${more}\ntools_called: [{tool: note, when: {n: {above: 1}}}]`).cases;
  const call = (name, n) => ({ name, input: { n }, ok: true });
  expect(failedAssertions(assertions, { answer: '{"a": "CAFE\u0301"}', calls: [call("note", 2)], usd: 0.5 })).toEqual(
    [],
  );
  expect(failedAssertions(assertions, { answer: "Sorry", calls: [call("note", 1), call("pay")], usd: 1 })).toHaveLength(
    6,
  );
});
