import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect, test } from "vitest";
import { schemaProblems } from "../../src/config/json-schema/validate.ts";
import { toOutputShape } from "../../src/models/output-schema.ts";
import { encodeRequest } from "../../src/models/send.ts";
import { LOOKUP, requestWith } from "./harness.ts";

const object = (properties, more = {}) => ({ type: "object", properties, required: Object.keys(properties), ...more });
const COUNT = object({ count: { type: "integer" } }, { additionalProperties: false });

function formatOf(protocol, fields) {
  const body = encodeRequest(protocol, requestWith({ outputSchema: COUNT, tools: [], ...fields }));
  return body.output_config?.format ?? body.text?.format ?? body.response_format?.json_schema;
}

test.each([
  ["anthropic", "claude-haiku-4-5-20251001", true],
  ["anthropic", "claude-sonnet-5-6", true],
  ["anthropic", "claude-sonnet-4-20250514", false],
  ["anthropic", "claude-3-5-haiku-latest", false],
  ["openai-responses", "gpt-4o-mini", true],
  ["openai-responses", "gpt-6.2-sol", true],
  ["openai-responses", "gpt-4-turbo", false],
  ["openai-chat", "gpt-4.1", true],
  ["openai-chat", "llama3", false],
])("over %s, %s is sent the schema: %s, unless the settings say otherwise", (protocol, model, isSent) => {
  expect(formatOf(protocol, { model })?.schema).toEqual(isSent ? COUNT : undefined);
  expect(formatOf(protocol, { model, tuning: { structuredOutput: !isSent } })?.schema).toEqual(
    isSent ? undefined : COUNT,
  );
});

test("a schema is not sent where it would keep the model from calling its tools", () => {
  const fields = { tools: [LOOKUP], tuning: { structuredOutput: true } };
  expect(formatOf("anthropic", fields)).toBeDefined();
  expect(formatOf("openai-chat", fields)).toBeUndefined();
  expect(
    formatOf("anthropic", { ...fields, tuning: { structuredOutput: true, toolFormat: "hermes" } }),
  ).toBeUndefined();
});

test("the sent schema accepts a valid answer, and neither SDK's converter changes it", () => {
  const schema = object(
    {
      score: { type: "number", minimum: 0, maximum: 1, description: "How good" },
      tags: { type: "array", items: { $ref: "#/$defs/tag" }, minItems: 2, uniqueItems: true },
      owner: { ...object({ name: { type: "string", format: "idn-email" } }), type: ["object", "null"] },
      due: { oneOf: [{ type: "string", pattern: "^(?!x)" }, { type: "integer" }] },
    },
    { $defs: { tag: { type: "string", maxLength: 9 } }, $schema: "https://json-schema.org/draft/2020-12/schema" },
  );
  const sent = toOutputShape(schema).schema;
  expect(JSON.stringify(sent)).not.toMatch(/minimum|minItems|\$ref|oneOf|pattern|format/);
  expect(schemaProblems(sent, { score: 0.5, tags: ["a", "b"], owner: null, due: 3 })).toEqual([]);
  expect(transformJSONSchema(sent)).toEqual(sent);
  expect(toStrictJsonSchema(sent)).toEqual(sent);
});

test("an enum gets the type that OpenAI wants beside it", () => {
  expect(toOutputShape(object({ mood: { enum: ["up", "down", null] } })).schema.properties.mood).toEqual({
    anyOf: [{ type: "string", enum: ["up", "down"] }, { type: "null" }],
  });
});

test.each([
  ["is not an object", { type: "array", items: COUNT }],
  ["has any keys", object({ scores: { type: "object", additionalProperties: { type: "number" } } })],
  ["has any value", object({ value: {} })],
  ["requires what it does not list", { ...COUNT, required: ["other"] }],
  [
    "refers to itself",
    object({ next: { $ref: "#/$defs/node" } }, { $defs: { node: object({ next: { $ref: "#/$defs/node" } }) } }),
  ],
  ["uses allOf", { ...COUNT, allOf: [object({ more: { type: "string" } })] }],
  ["has a huge enum", object({ id: { enum: Array.from({ length: 2000 }, (_, n) => n) } })],
])("a schema that %s is left to the prompt", (_, schema) => {
  expect(toOutputShape(schema)).toBeUndefined();
});

test("optional properties turn off OpenAI's strict mode, and Anthropic gets no schema if there are too many", () => {
  const optional = (count) => ({
    outputSchema: object(Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, { type: "string" }])), {
      required: [],
    }),
    tuning: { structuredOutput: true },
  });
  expect(formatOf("openai-responses", { model: "gpt-4o" }).strict).toBe(true);
  expect(formatOf("openai-responses", optional(1)).strict).toBe(false);
  expect([formatOf("anthropic", optional(24))?.type, formatOf("anthropic", optional(25))]).toEqual([
    "json_schema",
    undefined,
  ]);
});
