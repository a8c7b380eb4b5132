import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toListing } from "../../src/features/mcp/listing.ts";
import { adaptTools, renameInputs } from "../../src/models/tool-schemas/tools.ts";
import { MODELS, sharedHoldfast, turns } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();

const TARGETS = {
  openai: ["openai-responses", { model: "gpt-4o-mini" }],
  claude: ["anthropic", { model: "claude-haiku-4-5" }],
  "routed claude": ["openai-chat", { model: "anthropic/claude-haiku-4.5" }],
  gemini: ["openai-chat", { model: "gemini-2.5-flash" }],
  local: ["openai-chat", { model: "qwen3", tuning: { isLocal: true } }],
};

function adapt(target, inputSchema) {
  const [protocol, request] = TARGETS[target];
  const { tools, renames } = adaptTools(protocol, { ...request, tools: [{ name: "t", description: "", inputSchema }] });
  return { schema: tools[0].inputSchema, renames };
}
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const [text, number] = [{ type: "string" }, { type: "number" }];

test.for([
  ["openai", { type: "array" }, { type: "array", items: {} }],
  ["openai", { type: "array", items: [text, number] }, { type: "array", items: { anyOf: [text, number] } }],
  ["openai", { ...text, pattern: "^\\p{L}+$", "x-order": 1, required: true }, text],
  ["claude", { ...number, minimum: 1, exclusiveMinimum: true }, { ...number, minimum: 1 }],
  ["claude", { type: "any", description: 7, $ref: "https://example.com/other.json" }, {}],
  ["claude", true, {}],
  ["gemini", { type: ["string", "null"], format: "uri" }, { ...text, nullable: true }],
  ["gemini", { anyOf: [number, { type: "null" }], description: "A" }, { ...number, description: "A" }],
  ["gemini", { const: "rail" }, { ...text, enum: ["rail"] }],
  ["gemini", { enum: [1, 2] }, { ...number, description: "One of [1,2]." }],
  ["gemini", { type: "array" }, { type: "array", items: text }],
  ["gemini", { items: number }, { type: "array", items: number }],
  ["gemini", { type: "array", prefixItems: [number] }, { type: "array", items: number }],
  ["gemini", object({ a: text }, { required: ["b"], additionalProperties: false }), object({ a: text })],
  ["local", { type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER }, { type: "integer", minimum: 0 }],
  ["local", { ...text, maxLength: 100_000, pattern: "\\d+" }, text],
])("%s is sent %j as %j", ([target, schema, sent]) => {
  expect(adapt(target, object({ value: schema })).schema).toEqual(object({ value: sent }));
});

test("a choice at the top becomes one object with every property, and a sentence", () => {
  const branch = (kind, name) => object({ kind: { const: kind }, [name]: text }, { required: ["kind", name] });
  const schema = { oneOf: [branch("mail", "to"), { $ref: "#/$defs/sms" }], $defs: { sms: branch("sms", "phone") } };
  const sent = adapt("claude", schema).schema;
  expect(sent).toMatchObject({
    ...object({ kind: { anyOf: [{ const: "mail" }, { const: "sms" }] }, to: text, phone: text }),
    description: "Give one of: kind and to; or kind and phone.",
  });
  expect(sent).not.toHaveProperty("oneOf");
});

test("references are kept where the provider follows them, and filled in up to a cycle where it does not", () => {
  const node = { $ref: "#/$defs/node" };
  const schema = object({ root: node }, { $defs: { node: object({ next: node }) } });
  expect(adapt("openai", schema).schema).toEqual(schema);
  expect(adapt("gemini", schema).schema).toEqual(object({ root: object({ next: { type: "object" } }) }));
});

test("a name is mapped back only where the schema declares it, so free-form data arrives as it was written", () => {
  const rows = { type: "array", items: { $ref: "#/$defs/row" } };
  const $defs = { row: object({ "user-id": text }) };
  const { renames } = adapt("gemini", object({ "user-id": text, rows, data: { type: "object" } }, { $defs }));
  const call = (input) => [{ type: "tool_call", id: "1", name: "t", arguments: JSON.stringify(input) }];
  const data = { user_id: "c", "user-id": "d" };
  const sent = call({ user_id: "a", rows: [{ user_id: "b" }], data });
  const original = call({ "user-id": "a", rows: [{ "user-id": "b" }], data });
  expect([renameInputs(sent, renames, "original"), renameInputs(original, renames, "sent")]).toEqual([original, sent]);
});

test.for([
  ["a reference", { $ref: "#/$defs/query", $defs: { query: object({ $filter: text }) } }],
  ["a choice", { oneOf: [object({ $filter: text }, { required: ["$filter"] })] }],
  ["allOf", { allOf: [object({ $filter: text })] }],
])("an MCP tool with %s at its top is offered with its inputs", ([, schema]) => {
  const [tool] = toListing("mail", { risks: {} }, [{ name: "t", inputSchema: { type: "object", ...schema } }]).tools;
  expect(adapt("gemini", tool.inputSchema).schema).toMatchObject(object({ _filter: text }));
});

test("references that double at each level give a schema of bounded size", () => {
  const level = (at) => object({ a: { $ref: `#/$defs/${at + 1}` }, b: { $ref: `#/$defs/${at + 1}` } });
  const $defs = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [at, level(at)]));
  expect(JSON.stringify(adapt("gemini", { ...level(0), $defs }).schema).length).toBeLessThan(100_000);
});

describe.for(Object.keys(TARGETS))("any schema, for %s,", (target) => {
  const name = fc.constantFrom(
    "a",
    "$filter",
    "_filter",
    "ids[]",
    "名前",
    "名字",
    "2fa",
    "",
    "__proto__",
    "x".repeat(70),
  );
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.constantFrom(text, { type: "array" }, { $ref: "#" }, { $ref: "#/properties/a" }), fc.jsonValue()),
      fc.record(
        {
          type: fc.constantFrom("object", "array", ["array", "null"], "int"),
          properties: fc.dictionary(name, tie("schema"), { maxKeys: 3 }),
          required: fc.array(name, { maxLength: 3 }),
          items: tie("schema"),
          anyOf: fc.array(tie("schema"), { maxLength: 2 }),
          allOf: fc.array(tie("schema"), { maxLength: 2 }),
        },
        { requiredKeys: [] },
      ),
    ),
  }));

  function expectAccepted(node) {
    if ([node.type].flat().includes("array")) expect(node.items).toBeTypeOf("object");
    for (const key of Object.keys(node.properties ?? {}))
      if (/claude|gemini/.test(target)) expect(key).toMatch(/^[\w.-]{1,64}$/);
    for (const inner of [
      Object.values(node.properties ?? {}),
      node.items ?? [],
      node.anyOf ?? [],
      node.allOf ?? [],
    ].flat())
      expectAccepted(inner);
  }

  test("becomes a plain object with legal names, and inputs map back to what they were", async () => {
    const roots = schema.filter((root) => root?.constructor === Object);
    const property = fc.property(roots, (root) => {
      const { schema: sent, renames } = adapt(target, root);
      expect(sent).toMatchObject({ type: "object", properties: {} });
      expect(["anyOf", "oneOf", "allOf", "$ref"].filter((keyword) => keyword in sent)).toEqual([]);
      expectAccepted(sent);

      const input = Object.fromEntries(Object.keys(root.properties ?? {}).map((key, at) => [key, at]));
      const parts = [{ type: "tool_call", id: "1", name: "t", arguments: JSON.stringify(input) }];
      expect(renameInputs(renameInputs(parts, renames, "sent"), renames, "original")).toEqual(parts);
    });
    await fc.assert(property, { seed: 17, numRuns: 300 });
  });
});

test("a tool gets a renamed input under its original name, and the model sees its call as it wrote it", async () => {
  const mail = await holdfast.receiver();
  const list_mail = { url: mail.url, risk: "read_only", input_schema: object({ $filter: text }) };
  const call = { calls: [{ name: "list_mail", input: { _filter: "unread" } }] };
  const agent = await holdfast.agent({ tools: [], http_tools: { list_mail } }, turns(call, "Done."));
  expect(await agent.run()).toMatchObject({ status: "succeeded", tool_calls: [{ input: { $filter: "unread" } }] });
  expect(mail.hits.map(({ body }) => body)).toEqual([{ $filter: "unread" }]);
  expect(Object.keys(agent.calls[0].tools[0].schema.properties)).toEqual(["_filter"]);
  expect(agent.calls[1].messages[1].calls[0].arguments).toBe('{"_filter":"unread"}');
});

test.for([
  ["anthropic", (at) => `tools.${at}.custom.input_schema: JSON schema is invalid`],
  ["openai-responses", () => "Invalid schema for function 'odd': 'x' is not valid"],
  ["openai-chat", (at) => `GenerateContentRequest.tools[0].function_declarations[${at}].parameters: missing field`],
])("over %s, a tool that the provider still refuses is left out with a warning", async ([protocol, errorMessage]) => {
  const tool = { url: "https://example.com", input_schema: object({}) };
  const config = { model: MODELS[protocol], tools: ["read_file"], http_tools: { odd: tool, plain: tool } };
  const agent = await holdfast.agent(config, ({ tools }) => {
    const at = tools.findIndex(({ name }) => name === "odd");
    return at === -1 ? "Done." : { error: { status: 400, message: errorMessage(at) } };
  });
  const run = await agent.run();
  expect(run).toMatchObject({ status: "succeeded", warnings: [expect.stringContaining("The tool odd is left out")] });
  expect(agent.calls[1].tools.map(({ name }) => name).sort()).toEqual(["plain", "read_file"]);
  const recorded = await holdfast.list(`/v1/runs/${run.id}/calls`);
  expect(recorded.map(({ request }) => request)).toEqual(agent.calls.map(({ body }) => body));
});
