import * as fc from "fast-check";
import { expect, test } from "vitest";
import { hideSecrets } from "../../../src/core/tools/secrets.ts";

const hide = (text, value) => hideSecrets(text, new Map([["KEY", value]]));

const ECHOES = [
  (value) => value,
  (value) => JSON.stringify(value).slice(1, -1),
  (value) => JSON.stringify(value).slice(1, -1).replaceAll("/", "\\/"),
  (value) => value.replace(/\W/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`),
  (value) => value.replace(/\W/gu, (char) => (char === "&" ? "&amp;" : `&#${char.codePointAt(0)};`)),
  (value) => encodeURI(value),
  (value) => encodeURIComponent(value).replace(/%../g, (byte) => byte.toLowerCase()),
  (value) => new URLSearchParams({ "": value }).toString().slice(1),
  (value) => Buffer.from(value).toString("base64").replace(/=+$/, ""),
  (value) => JSON.stringify(Buffer.from(value).toString("latin1")).slice(1, -1),
];

test("a secret is hidden however a server escapes it", async () => {
  const unit = fc.oneof(
    fc.constantFrom(..."/\\+&%\"'<. \n$"),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const property = fc.property(fc.string({ unit }), fc.constantFrom(...ECHOES), (middle, echo) => {
    const value = `sk-${middle}9`;
    expect(hide(`Bad key ${echo(value)}!`, value)).toBe("Bad key [secret KEY]!");
  });
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test.each([
  [
    "https://hooks.example.com/services/T0/B0/abcdef",
    "Cannot POST /services/T0/B0/abcdef",
    "Cannot POST /[secret KEY]",
  ],
  ["Bearer abcdefghijkl\n", "No such token: abcdefghijkl", "No such token: [secret KEY]"],
  ["https://example.com/api", "See the api.", "See the api."],
])("of %j, the part that makes it secret is hidden too", (value, text, hidden) => {
  expect(hide(text, value)).toBe(hidden);
});

test("the longest secrets are hidden too", () => {
  for (const value of ["語".repeat(16_384), `${"a".repeat(32)}\n`.repeat(496).trim()]) {
    expect(hide(JSON.stringify([value]), value)).toBe('["[secret KEY]"]');
  }
});
