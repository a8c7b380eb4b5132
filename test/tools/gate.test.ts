import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Rules } from "../../src/contract/rules.ts";
import { judge } from "../../src/tools/gate.ts";

const RISKS = ["read_only", "reversible_write", "external_side_effect", "high_risk"];

function verdict({ risk = "external_side_effect", input = {}, mode = "edit", earlier = [], granted = [], ...rules }) {
  const { allow, ask, deny, fleetAsk, fleetDeny, maxCalls } = rules;
  const priorCalls = earlier.map((status) => ({ name: "refund", status }));
  return judge(
    { tool: { name: "refund", risk, maxCalls }, input, priorCalls },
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

test("`always` for small refunds is no yes to the rule about large ones", () => {
  const ask = [{ tool: "refund", when: { amount: { above: 50 } } }];
  expect(kind({ ask, input: { amount: 10 }, granted: ["mode"] })).toBe("run");
  const large = verdict({ ask, input: { amount: 90 }, granted: ["mode"] });
  expect(large.kind).toBe("ask");
  expect(kind({ ask, input: { amount: 99 }, granted: [large.ground] })).toBe("run");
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
  ])("%j tells %j from %j", (when, meeting, failing) => {
    expect([asks(when, meeting), allows(when, meeting)]).toEqual([true, true]);
    expect([asks(when, failing), allows(when, failing)]).toEqual([false, false]);
  });

  test.each([
    [{ amount: { above: 50 } }, { amount: "a lot" }],
    [{ amount: { above: 50 } }, { amount: [900] }],
    [{ amount: { below: 50 } }, {}],
    [{ stage: "prod" }, { stage: " Prod" }],
    [{ id: 5 }, { id: "5" }],
  ])("%j is in doubt about %j, so it asks and does not allow", (when, input) => {
    expect([asks(when, input), allows(when, input)]).toEqual([true, false]);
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
