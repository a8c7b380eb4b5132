import { expect, test } from "vitest";
import { fillSecrets, renderTemplate, secretNames, valueAt } from "../../src/config/templates.ts";

const scope = {
  trigger: { n: 0, no: false, gone: null, list: [{ id: 7 }], sly: "{{session}} $& ${secrets.K}" },
  headers: { "x-event": "push" },
  session: "s1",
};

test.each([
  ["{{ trigger.gone || trigger.missing || session }}", "s1"],
  ["{{trigger.n || session}}/{{trigger.no}}", "0/false"],
  ["{{trigger.list}} {{trigger.list.0.id}}", '[{"id":7}] 7'],
  ["{{headers.X-Event}}", "push"],
  ["{{trigger.sly}}", "{{session}} $& ${secrets.K}"],
  ["[{{trigger.constructor}}{{trigger.__proto__}}{{session.length}}]", "[]"],
])("%s renders as %s", (template, text) => expect(renderTemplate(template, scope, { required: false })).toBe(text));

test("a required value that is missing is an error that names it", () => {
  expect(() => renderTemplate("a-{{trigger.id}}", scope, { required: true })).toThrow(
    expect.objectContaining({ code: "invalid_request", message: expect.stringContaining("trigger.id") }),
  );
});

test("a path through something missing gives undefined", () => expect(valueAt({ a: null }, "a.b.c")).toBeUndefined());

test("secrets are filled once, as plain text", () => {
  const text = "${secrets.A}:${secrets.B}:${secrets.A}";
  expect(secretNames(text)).toEqual(["A", "B"]);
  expect(fillSecrets(text, new Map(Object.entries({ A: "$&", B: "${secrets.A}" })))).toBe("$&:${secrets.A}:$&");
  expect(() => fillSecrets(text, new Map())).toThrow(/secret A is not set/);
});
