import { expect, test } from "vitest";
import { parse } from "yaml";
import { scriptedFiles } from "../../src/cli/testing/scripted-folder.ts";
import { docExamples, runExample } from "../support/doc-examples.ts";
import { scratch } from "../support/scratch.ts";

// The example in the docs is itself a test, and starts its own server.
await runExample(docExamples("sdk.md", "ts").find((example) => example.includes("holdfast/testing")));

test("the scripted model replaces every model, and the folder's other keys are kept", () => {
  const yaml = "\uFEFFmodel: a\r\nhelper_model: b\r\nreview: {model: c, rubric: Good}\r\nmax_steps: 3\r\ntools: []\r\n";
  const files = scriptedFiles("x", { dir: scratch({ "agent.yaml": yaml }), config: { max_steps: 4 }, replies: [] });

  const model = "scripted/x";
  const review = { model, rubric: "Good" };
  expect(parse(files["agent.yaml"])).toEqual({ model, helper_model: model, review, max_steps: 4, tools: [] });
});

test("an agent.yaml that a push would refuse for its encoding is refused here too", () => {
  const dir = scratch({ "agent.yaml": Buffer.from("instructions: Café", "latin1") });
  expect(() => scriptedFiles("x", { dir, replies: [] })).toThrow("agent.yaml is not UTF-8");
});
