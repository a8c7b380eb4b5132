import { expect, test } from "vitest";
import { storm } from "./storm.ts";
import { countsOf, findViolations } from "./verdict.ts";

// One full job mix, which has every kind of job.
const evidence = await storm({ seed: 1, runs: 23, kills: 1 });

test("a small storm violates no invariant", () => {
  expect(findViolations(evidence)).toEqual([]);
});

test("it has work of every kind, and faults", () => {
  const triggers = new Set(evidence.runs.map(({ trigger }) => trigger));
  expect([...triggers].sort()).toEqual(["api", "channel", "cron", "delegate", "helper", "webhook"]);
  for (const count of ["kills", "faults", "succeeded", "effects", "approved", "commits"]) {
    expect(countsOf(evidence)[count], count).toBeGreaterThan(0);
  }
});

const answered = ({ calls }) => calls.findLast(({ tag, state }) => state === "answered" && tag.startsWith("job"));
const byApi = ({ runs }) => runs.find(({ trigger }) => trigger === "api");

test.for([
  ["a run is lost", "ended-once", (e) => e.runs.splice(e.runs.indexOf(byApi(e)), 1)],
  ["a run never ends", "ended-once", (e) => Object.assign(byApi(e), { status: "running", ended_at: null })],
  ["a run is made twice", "ended-once", (e) => e.runs.push({ ...byApi(e), id: "twin" })],
  ["a run ends twice", "ended-once", (e) => Object.assign(e.observedEndings, { [byApi(e).id]: { status: "failed" } })],
  ["a finished step is paid for again", "ended-once", (e) => e.calls.push(answered(e), answered(e))],
  [
    "a cap is exceeded",
    "within-limit",
    (e) => e.calls.push({ tag: e.jobs.find(({ agent }) => agent === "cap-skip").tag, nanos: 1e9 }),
  ],
  ["a call is not recorded", "ledger-covers-bill", (e) => Object.assign(answered(e), { nanos: 1e9 })],
  [
    "an exact charge is one nano-dollar too high",
    "ledger-covers-bill",
    (e) => (e.ledger.find((run) => run.trigger === "api" && !run.cost_estimated).cost_usd += 1e-9),
  ],
  ["a side effect happens twice", "effects-once", (e) => e.effects.push(e.effects[0])],
  ["a payment has no approval", "effects-approved", (e) => e.effects.push({ tool: "pay", tag: "x", approved: false })],
  ["commits are lost", "commits-kept", (e) => Object.assign(e, { files: {} })],
  ["a hold stays open", "no-open-hold", (e) => e.accounts.open_holds++],
  ["a run fails for no cause", "failures-explained", (e) => Object.assign(byApi(e), { error: { code: "max_steps" } })],
])("the verdict notices when %s", ([, invariant, tamper]) => {
  const forged = structuredClone(evidence);
  tamper(forged);
  expect(findViolations(forged).map((violation) => violation.invariant)).toContain(invariant);
});
