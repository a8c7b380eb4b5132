import { expect, test } from "vitest";
import { readStructured } from "../../../src/core/runs/loop/structured.ts";
import { sequence, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const output_schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

test("an answer that fits comes back parsed, even from a code fence", async () => {
  const agent = await holdfast.agent({}, '```json\n{"count": 3}\n```');
  expect(await agent.run("Count.", { output_schema })).toMatchObject({ output_json: { count: 3 } });
  expect(await agent.run("Count.")).not.toHaveProperty("output_json");
});

test("prose around the JSON costs no further call, and a generator's annotations are not taken for typos", async () => {
  const agent = await holdfast.agent({}, 'I counted. {"count": 3} Ask me more.');
  const annotated = { ...output_schema, discriminator: { propertyName: "count" }, "x-table": "counts" };
  expect(await agent.run("Count.", { output_schema: annotated })).toMatchObject({ output_json: { count: 3 } });
  expect(agent.calls).toHaveLength(1);
});

test.each([
  ['Sure:\n```json\n{"a": 1}\n```\nDone.', { a: 1 }],
  ['For {name}, see [this] and [2]: {"a": "} \\" ]", "b": [1]}', { a: '} " ]', b: [1] }],
  ['The list is [{"a": 1}, {"a": 2}].', [{ a: 1 }, { a: 2 }]],
  ['{"a": 1}, I said: {"a": 1}', { a: 1 }],
  ["It is\n```json\n42\n```", 42],
  ['"Say {\\"a\\": 1} or [1]"', 'Say {"a": 1} or [1]'],
  ['First {"a": 1}, or rather {"a": 2}', undefined],
  ['Here: {"outer": {"a": 1}', undefined],
  ['{"outer": {"a": 1},} is it', undefined],
  ["About 42.", undefined],
])("the value in %j is %j", (answer, value) => {
  expect(readStructured(answer, {}).value).toEqual(value);
});

test("the model is told what does not fit, and may fix it", async () => {
  const agent = await holdfast.agent({ output_schema }, sequence("Three.", '{"count": "3"}', '{"count": 3}'));
  expect(await agent.run()).toMatchObject({ status: "succeeded", output_json: { count: 3 } });
  expect(agent.calls.slice(1).map(({ input }) => input)).toEqual([
    expect.stringContaining("not JSON"),
    expect.stringContaining("count: "),
  ]);
});

test("the provider enforces the schema, except while the model continues a truncated answer", async () => {
  const agent = await holdfast.agent({ output_schema }, sequence({ text: '{"count"', stop: "max_tokens" }, ": 3}"));
  expect(await agent.run()).toMatchObject({ output_json: { count: 3 } });
  expect(agent.calls.map(({ body }) => body.output_config?.format.type)).toEqual(["json_schema", undefined]);
});

test("an answer that never fits fails the run after two repairs", async () => {
  const agent = await holdfast.agent({ output_schema }, "{}");
  expect(await agent.run()).toMatchObject({ status: "failed", error: { code: "invalid_output" } });
  expect(agent.calls).toHaveLength(3);
});

test.each([
  [{ type: "object", requird: ["count"] }, /requird/],
  [{ $ref: "#/$defs/missing" }, /points to nothing/],
  [{ description: "x".repeat(40_000) }, /32 KiB/],
])("a schema that would not check what it seems to is refused", async (output_schema, cause) => {
  const agent = await holdfast.agent();
  const { status, body } = await holdfast.http.post(`/v1/agents/${agent.name}/runs`, { input: "Go.", output_schema });
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(cause)]);
});
