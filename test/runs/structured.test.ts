import { expect, test } from "vitest";
import { sequence, sharedHoldfast } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const output_schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

test("an answer that fits comes back parsed, even from a code fence", async () => {
  const agent = await holdfast.agent({}, '```json\n{"count": 3}\n```');
  expect(await agent.run("Count.", { output_schema })).toMatchObject({ output_json: { count: 3 } });
  expect(await agent.run("Count.")).not.toHaveProperty("output_json");
});

test("the model is told what does not fit, and may mend it", async () => {
  const agent = await holdfast.agent({ output_schema }, sequence("Three.", '{"count": "3"}', '{"count": 3}'));
  expect(await agent.run()).toMatchObject({ status: "succeeded", output_json: { count: 3 } });
  expect(agent.calls.slice(1).map(({ input }) => input)).toEqual([
    expect.stringContaining("not JSON"),
    expect.stringContaining("count: "),
  ]);
});

test("the provider enforces the schema, except while the model goes on with an answer that was cut off", async () => {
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
