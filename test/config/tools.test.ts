import { describe, expect, test } from "vitest";
import { errorsOf, specOf, warningsOf, withYaml } from "./folder.ts";

const input_schema = {
  type: "object",
  properties: {
    amount: { type: "number" },
    currency: { type: "string", enum: ["EUR", "USD"] },
    payee: { $ref: "#/$defs/payee" },
    extra: { type: "object" },
  },
  $defs: { payee: { type: "object", properties: { name: { type: "string" } } } },
};
const tool = (more) => ({ url: "https://bank.example/pay", input_schema, ...more });
const withPay = (text, more) => withYaml(`http_tools: ${JSON.stringify({ pay: tool(more) })}\n${text}`);

describe("which tools are offered", () => {
  const skill = { "skills/tea/SKILL.md": "---\nname: tea\ndescription: Brews tea\n---\nSteep." };
  test.each([
    ["", skill, ["read_file", "load_skill", "load_skill_file", "atomic_capture", "write_file", "search_memory"]],
    ["tools: [read_file]\ndelegates: [bo]", skill, ["read_file", "delegate"]],
    ["tools: [ask_helpers]", {}, ["ask_helpers"]],
    [
      "helper_model: gpt-4o-mini\ndisabled_tools: [read_*, write_file]",
      {},
      ["atomic_capture", "ask_helpers", "search_memory"],
    ],
  ])("with %j", (text, more, names) => expect(specOf(withYaml(text, more)).builtin_tools).toEqual(names));

  test("an HTTP tool can be disabled while its rules stay", () => {
    expect(specOf(withPay("disabled_tools: [pay]\nask: [pay]")).http_tools).toEqual({});
  });

  test.each([
    ["tools: [read_fil]", /did you mean `read_file`/],
    ["tools: [pay]", /built-in tools only/],
    ["disabled_tools: [pya]", /matches no tool/],
    ["subagents: {pay: {instructions: Go.}}", /in `http_tools` too/],
    ["subagents: {write_file: {instructions: Go.}}", /a built-in tool/],
    ["subagents: {a.b: {instructions: Go.}}", /1 to 64 letters/],
    ["subagents: {constructor: {instructions: Go.}}", /reserved/],
    ["subagents: {s: {}}", /instructions` is missing/],
    ["subagents: {s: {instructions: Go., tools: [s]}}", /no sub-agents/],
    ["subagents: {s: {instructions: Go., tools: [delegate]}}", /only its agent's tools/],
  ])("%s is refused", (text, error) => expect(errorsOf(withPay(text))).toMatch(error));
});

describe("rules", () => {
  test("names and plain values are short forms", () => {
    const spec = specOf(
      withPay("ask: [p*, {tool: pay, when: {currency: EUR, amount: {above: 50}, payee.name: null}}]"),
    );
    expect(spec.ask).toEqual([
      { tool: "p*", when: {} },
      { tool: "pay", when: { currency: { equals: "EUR" }, amount: { above: 50 }, "payee.name": { equals: null } } },
    ]);
  });

  test.each([
    "deny: [write_file, delegate]",
    "deny: [{tool: ask_helpers, when: {max_concurrent: {above: 5}}}]",
    "ask: [{tool: pay, when: {payee.name: {above: 5}}}]",
    "deny: [{tool: read_file, when: {path: {matches: persona/*}}}]",
    "ask: [{tool: '*', when: {amount: {at_least: 1}}}]",
    "ask: [{tool: pay, when: {extra.anything.at.all: 1}}]",
    "ask: [{tool: atomic_capture, when: {tags.length: {above: 3}, sources.0: web}}]",
  ])("%s is accepted", (text) => expect(warningsOf(withPay(text))).toBe(""));

  test.each([
    ["ask: [pey]", /:3: .*did you mean `pay`/],
    ["ask: [run_code]", /matches no tool/],
    ["deny: [refund_*]", /matches no tool/],
    ["deny: pay", /must be a list/],
    ["deny: ['pay, read_file']", /one tool's name/],
    ["ask:\n  - tool: pay\n    when:\n      amuont: 1", /:6: .*did you mean `amount`/],
    ["ask: [{tool: '*', when: {amuont: 1}}]", /never match/],
    ["ask: [{tool: pay, when: {payee.nmae: Bo}}]", /did you mean `name`/],
    ["ask: [{tool: pay, when: {amount: {abov: 1}}}]", /did you mean `above`/],
    ["ask: [{tool: pay, when: {amount: {}}}]", /write a value/],
    ["ask: [{tool: pay, when: {amount: '> 50'}}]", /declared as number/],
    ["ask: [{tool: pay, when: {amount: {above: 9, below: 1}}}]", /both bounds/],
    ["ask: [{tool: pay, when: {amount: {matches: '5*'}}}]", /for text/],
    ["ask: [{tool: pay, when: {currency: {above: 1}}}]", /only a number/],
    ["ask: [{tool: pay, when: {currency: eur}}]", /did you mean `EUR`/],
    ["ask: [{tool: pay, when: {currency: [EUR, USD]}}]", /one_of/],
    ["allow: [{tool: pay, wen: {amount: 1}}]", /did you mean `when`/],
    ["allow:\n  - tool: pay\n    when:", /has no value/],
  ])("%j is refused", (text, error) => expect(errorsOf(withPay(text))).toMatch(error));

  test("an `allow` that matches nothing opens nothing, and only warns", () => {
    expect(warningsOf(withPay("allow: [pey]"))).toMatch(/did you mean `pay`/);
  });

  test("a rule for a built-in tool is checked against the schema that the model is given", () => {
    expect(warningsOf(withYaml("deny: [{tool: atomic_capture, when: {pinned: true}}]"))).toBe("");
    expect(errorsOf({ "agent.yaml": "model: a/b\ndeny: [{tool: search_memory, when: {in: wicki}}]" })).toMatch(
      /`in` is never .*use one of `memory`/,
    );
  });
});

describe("HTTP tools", () => {
  test("take cautious defaults, and keep their schema", () => {
    const defaults = { description: "", method: "POST", headers: {}, bind: {}, idempotent: false, timeout_s: 30 };
    expect(specOf(withPay("")).http_tools.pay).toEqual(tool({ ...defaults, risk: "external_side_effect" }));
  });

  test.each(["${secrets.URL}", "${secrets.BASE}/a/{amount}", "http://localhost:81/{who}?k=${secrets.K}&c={currency}"])(
    "accept the URL %s",
    (url) =>
      expect(specOf(withPay("", { url, bind: { who: "{{trigger.id || session}}" } })).http_tools.pay.url).toBe(url),
  );

  test.each([
    "https://{currency}.example/",
    "https://bank.example{currency}",
    "https://bank.example:{amount}/",
    "https:///{currency}",
    "{currency}://bank.example",
    "${secrets.BASE}{currency}",
    "${secrets.SCHEME}://{currency}",
    "https:/{currency}",
  ])("never let an input choose the host, as in %s", (url) => {
    expect(errorsOf(withPay("", { url }))).toMatch(/cannot choose|whole URL/);
  });

  test.each([
    [{ url: "https://a.example/{amonut}" }, /did you mean `amount`/],
    [{ url: "https://a.example/{amount" }, /braces/],
    [{ url: "https://a.example/{{session}}" }, /only in `bind`/],
    [{ url: "ftp://a.example/" }, /whole URL/],
    [{ url: "https://me:pw@a.example/" }, /password/],
    [{ url: "https://a.example/${secret.K}" }, /secrets.NAME/],
    [{ headers: { Key: "${secrets.MY-KEY}" } }, /secrets.NAME/],
    [{ headers: { Key: "${{ secrets.KEY }}" } }, /secrets.NAME/],
    [{ headers: { "A B": "x" } }, /header's name/],
    [{ headers: { Host: "x" } }, /itself/],
    [{ headers: { Key: "a\r\nB: c" } }, /one line/],
    [{ headers: { Key: "a", key: "b" } }, /letter case/],
    [{ bind: { a: "{{triger.id}}" } }, /did you mean `trigger`/],
    [{ bind: { a: "{{session}" } }, /braces/],
    [{ bind: { a: "{{session | trigger}}" } }, /dotted path/],
    [{ bind: { a: "${secrets.K}" } }, /only in `url` and `headers`/],
    [{ risk: "readonly" }, /did you mean `read_only`/],
    [{ input_schema: { type: "string" } }, /type: object/],
    [{ input_schema: { type: "object", required: "a" } }, /must be a list/],
    [{ input_schema: { type: "object", properties: { a: { type: "strng" } } } }, /a.type/],
    [{ input_schema: { type: "object", properties: { a: { maximun: 5 } } } }, /did you mean `maximum`/],
    [{ input_schema: { type: "object", properties: { a: { pattern: "(" } } } }, /regular expression/],
    [{ input_schema: { type: "object", properties: { a: { $ref: "#/no" } } } }, /points to nothing/],
    [{ input_schema: { type: "object", $ref: "#" } }, /back to itself/],
  ])("refuse %j", (more, error) => expect(errorsOf(withPay("", more))).toMatch(error));
});

describe("entries that name a secret", () => {
  const headers = { Authorization: "Bearer ${secrets.KEY}" };
  const entries = (more, text = "") => specOf(withPay(text, more)).secret_entries;

  test("change with any part of the entry, and with nothing else", () => {
    expect(entries({})).toEqual([]);
    expect(entries({ headers })).toHaveLength(1);
    expect(entries({ headers, url: "https://other.example/" })).not.toEqual(entries({ headers }));
    expect(entries({ headers, risk: "read_only" }, "max_steps: 3")).toEqual(entries({ risk: "read_only", headers }));
  });

  test("are found in any section", () => {
    const yaml = `model: a/b
alerts: [{url: "\${secrets.U}"}, {url: "https://example.com"}]
webhooks: {a: {scheme: github, secret: S, previous_secret: OLD}}`;
    const { secret_entries, secret_names } = specOf({ "agent.yaml": yaml });
    expect(secret_entries.map((entry) => JSON.parse(entry).section).sort()).toEqual(["alerts", "webhooks"]);
    expect(secret_names.sort()).toEqual(["OLD", "S", "U"]);
  });
});
