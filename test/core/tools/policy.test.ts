import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Rules } from "../../../src/contract/rules.ts";
import { checkPolicy } from "../../../src/core/tools/policy.ts";

const RISKS = ["read_only", "reversible_write", "external_side_effect", "high_risk"];

function verdict({ risk = "external_side_effect", input = {}, mode = "edit", earlier = [], granted = [], ...rules }) {
  const { allow, ask, deny, fleetAsk, fleetDeny, maxCalls, inputSchema = {} } = rules;
  const priorCalls = earlier.map((status) => ({ name: "refund", status }));
  return checkPolicy(
    { tool: { name: "refund", risk, maxCalls, inputSchema }, input, priorCalls },
    {
      agent: { permission_mode: mode, allow: Rules.parse(allow), ask: Rules.parse(ask), deny: Rules.parse(deny) },
      fleet: { ask: Rules.parse(fleetAsk), deny: Rules.parse(fleetDeny) },
      granted: () => granted,
    },
  );
}
const kind = (options) => verdict(options).kind;

test.each([
  ["safe", ["run", "ask", "ask", "ask"]],
  ["edit", ["run", "run", "ask", "ask"]],
  ["yolo", ["run", "run", "run", "ask"]],
])("%s mode runs its own risk classes and asks about the rest", (mode, kinds) => {
  expect(RISKS.map((risk) => kind({ mode, risk }))).toEqual(kinds);
});

test("deny beats ask beats allow beats the mode", () => {
  expect(kind({ mode: "safe", allow: ["ref*"] })).toBe("run");
  expect(kind({ mode: "yolo", allow: ["refund"], ask: ["*"] })).toBe("ask");
  expect(kind({ mode: "yolo", allow: ["refund"], ask: ["refund"], deny: ["*fund"] })).toBe("deny");
  expect(kind({ mode: "yolo", deny: ["refunds"] })).toBe("run");
});

test("max_calls counts the calls that may have taken effect", () => {
  expect(kind({ mode: "yolo", maxCalls: 1, earlier: ["error", "denied"] })).toBe("run");
  expect(kind({ mode: "yolo", maxCalls: 1, earlier: ["ok"] })).toBe("deny");
  expect(kind({ mode: "yolo", maxCalls: 1, earlier: ["unknown"] })).toBe("deny");
});

test("`always` for small refunds does not waive the rule about large ones", () => {
  const ask = [{ tool: "refund", when: { amount: { above: 50 } } }];
  expect(kind({ ask, input: { amount: 10 }, granted: ["mode"] })).toBe("run");
  const large = verdict({ ask, input: { amount: 90 }, granted: ["mode"] });
  expect(large.kind).toBe("ask");
  expect(kind({ ask, input: { amount: 99 }, granted: [large.approvalReason] })).toBe("run");
});

describe("conditions", () => {
  const asks = (when, input) => kind({ mode: "yolo", ask: [{ tool: "refund", when }], input }) === "ask";
  const allows = (when, input) => kind({ allow: [{ tool: "refund", when }], input }) === "run";

  test.each([
    [{ amount: { above: 50 } }, { amount: 50.01 }, { amount: 50 }],
    [{ amount: { at_least: 50, below: 60 } }, { amount: 50 }, { amount: 60 }],
    [{ "order.total": { at_most: 5 } }, { order: { total: "5" } }, { order: { total: 6 } }],
    [{ to: { matches: "*@example.com" } }, { to: "ops@example.com" }, { to: "ops@example.com.evil.test" }],
    [
      { stage: { one_of: ["test", "dev"] }, dry: true },
      { stage: "dev", dry: true },
      { stage: "dev", dry: false },
    ],
  ])("%j distinguishes %j from %j", (when, meeting, failing) => {
    expect([asks(when, meeting), allows(when, meeting)]).toEqual([true, true]);
    expect([asks(when, failing), allows(when, failing)]).toEqual([false, false]);
  });

  test.each([
    [{ amount: { above: 50 } }, { amount: "a lot" }],
    [{ amount: { above: 50 } }, { amount: [900] }],
    [{ amount: { below: 50 } }, {}],
    [{ stage: "prod" }, { stage: " Prod" }],
    [{ id: 5 }, { id: "5" }],
    [{ id: 1000 }, { id: "1e3" }],
    [{ id: "1000" }, { id: "01000.0" }],
    [{ force: true }, { force: 1 }],
    [{ force: true }, { force: "no" }],
    [{ stage: "prod" }, { stage: "ｐｒｏ\u200bｄ" }],
    [{ stage: "prod" }, { stage: { $ne: "dev" } }],
    [{ to: "ceo" }, { to: ["ceo"] }],
    [{ to: { one_of: ["ceo"] } }, { to: ["ada", ["CEO"]] }],
    [{ to: { equals: ["ceo"] } }, { to: "ceo" }],
    [{ "to.0": "ceo" }, { to: "ceo" }],
    [{ "to.name": "ceo" }, { to: [{ name: "ada" }, { name: "ceo" }] }],
    [{ approver: null }, { approver: "" }],
    [{ amount: { above: 50 } }, { amount: 1, Amount: 1000 }],
    [{ amount: { below: 50 } }, { amount: 1, AMOUNT: 1000 }],
    [{ "order.dry_run": false }, { Order: { dryRun: false } }],
  ])("%j is in doubt about %j, so it asks and does not allow", (when, input) => {
    expect([asks(when, input), allows(when, input)]).toEqual([true, false]);
  });

  test.each([
    [{ to: "ceo" }, { to: ["ada", "grace"] }],
    [{ to: "ceo" }, { from: "ceo" }],
    [{ to: "ceo" }, { to: [] }],
    [{ id: 5 }, { id: "6" }],
    [{ id: "12345678901234567890" }, { id: "12345678901234567891" }],
    [{ force: true }, { force: null }],
  ])("%j has no doubt about %j", (when, input) => {
    expect(asks(when, input)).toBe(false);
  });

  test("an input that is left out is also judged as its default", () => {
    const options = { properties: { force: { default: true } }, default: { zone: "eu" } };
    const inputSchema = { properties: { env: { $ref: "#/$defs/env" }, options }, $defs: { env: { default: "prod" } } };
    const judged = (list, when, input) => kind({ [list]: [{ tool: "refund", when }], input, inputSchema });
    for (const input of [{}, { env: null }, { env: "" }]) expect(judged("deny", { env: "prod" }, input)).toBe("deny");
    expect(judged("deny", { env: "prod" }, { env: "dev" })).toBe("ask");
    expect(judged("deny", { "options.force": true, "options.zone": "eu" }, {})).toBe("deny");
    expect(judged("allow", { env: null }, {})).toBe("ask");
  });
});

test("no mode, `allow` or `always` lets through what must ask or is denied", async () => {
  const lenient = fc.record({
    mode: fc.constantFrom("safe", "edit", "yolo"),
    risk: fc.constantFrom(...RISKS),
    allow: fc.subarray(["*", "refund", "other"]),
    granted: fc.subarray(["mode", "`refund`", "`*`"]),
    input: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 })),
  });
  await fc.assert(
    fc.property(lenient, (options) => {
      expect(kind({ ...options, deny: ["refund"] })).toBe("deny");
      expect(kind({ ...options, fleetDeny: ["*"] })).toBe("deny");
      for (const strict of [{ fleetAsk: ["refund"] }, { risk: "high_risk" }, { earlier: ["unknown"] }])
        expect(verdict({ ...options, ...strict })).toEqual({ kind: "ask", why: expect.any(String) });
    }),
    { seed: 4 },
  );
});
