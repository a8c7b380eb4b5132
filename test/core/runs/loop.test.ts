import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nextAction } from "../../../src/core/runs/loop/next-action.ts";
import { answerOf } from "../../../src/core/runs/steps/outputs.ts";
import { openCalls } from "../../../src/core/runs/steps/queries.ts";
import { stepsOf } from "../../../src/core/runs/steps/steps.ts";
import { reviewCheck } from "../../../src/features/review/round.ts";

const CHARGE = { usage: { output_tokens: 1 }, nanos: 1, estimated: false };
const HOOK_POINTS = ["run_start", "before_model", "after_model", "after_tool", "run_end"];

const toolCall = fc.record({ name: fc.constantFrom("look", "pay"), arguments: fc.constantFrom("{}", '{"a":1}', "{") });
const turn = fc.record({
  text: fc.constantFrom("", "Done.", '{"ok":true}', "Nearly"),
  calls: fc.oneof(fc.constant([]), fc.array(toolCall, { maxLength: 3 })),
  stop: fc.constantFrom("end", "end", "end", "truncated"),
  /** How the calls before this turn fail. */
  failures: fc.array(fc.constantFrom("transient", "transient", "malformed", "rejected"), { maxLength: 1 }),
});

/** Everything outside the loop: the agent's configuration, and what the model, the tools, the hooks and the caller do. */
const scenario = fc.record({
  turns: fc.array(turn, { minLength: 1, maxLength: 6 }),
  maxSteps: fc.integer({ min: 1, max: 8 }),
  failingTool: fc.constantFrom(undefined, "pay"),
  hooks: fc.subarray(HOOK_POINTS),
  denyAt: fc.constantFrom(undefined, undefined, ...HOOK_POINTS),
  fallback_model: fc.constantFrom(undefined, "b/fallback"),
  outputSchema: fc.constantFrom(undefined, undefined, { type: "object" }),
  review: fc.constantFrom(undefined, { required_tools: ["pay"], max_revisions: 1 }),
  steerAfterTurn: fc.constantFrom(undefined, 1, 2),
});

/** Drives a run from these steps to its end, as the driver would. Each effect depends only on the scenario and the steps. */
async function drive(world, stored) {
  const { turns, hooks, review, fallback_model } = world;
  const spec = { hooks: hooks.map((at) => ({ at })), review, fallback_model };
  const checks = [reviewCheck({ runs: { spec: () => spec }, proposals: { changes: () => [] } })];
  // A copy, as after a restart, so that nothing that was derived from the steps is still in memory.
  const steps = JSON.parse(JSON.stringify(stored));
  const run = { record: { id: "a.1" }, request: { task: { kind: "conversation", input: "Go." } }, steps, chars: 0 };
  const append = (step) => steps.push({ ...step, seq: steps.length, at: 0 });
  const count = (kind) => stepsOf(steps, kind).length;

  for (const { callId, model } of openCalls(steps))
    append({ kind: "model.discarded", callId, model, charge: CHARGE, reason: "interrupted", message: "" });
  if (stored.length > 0) append({ kind: "run.interrupted", reason: "The process was restarted." });

  function callModel({ model }) {
    const { text, calls, stop, failures } = turns[count("model.ended") % turns.length];
    const failed = steps
      .slice(steps.findLastIndex(({ kind }) => kind === "model.ended") + 1)
      .filter(({ kind, reason }) => kind === "model.discarded" && reason !== "interrupted");
    const reason = failures[failed.length];
    const call = { callId: `a.1/${count("model.started")}`, model, charge: CHARGE };
    append({ kind: "model.started", ...call });
    if (reason)
      return append({
        kind: "model.discarded",
        ...call,
        reason,
        message: reason,
        retryAt: reason === "rejected" ? undefined : 0,
      });
    const parts = [{ type: "text", text }, ...calls.map((one, id) => ({ type: "tool_call", id: `${id}`, ...one }))];
    return append({ kind: "model.ended", ...call, parts, stop });
  }

  const runHooks = (key, point) =>
    append({ kind: "hook.ran", key, point, action: point === world.denyAt ? "deny" : "allow", change: {} });

  function runTool({ ref, name, started, result }) {
    if (!started) append({ kind: "tool.started", ref });
    if (!result) append({ kind: "tool.ended", ref, status: name === world.failingTool ? "error" : "ok", output: name });
    if (hooks.includes("after_tool")) runHooks(`after_tool-${ref}`, "after_tool");
  }

  for (let actions = 0; actions < 200; actions++) {
    if (count("model.ended") === world.steerAfterTurn && count("steered") === 0)
      append({ kind: "steered", text: "And this." });
    const action = nextAction(run, { spec, checks });
    const { maxSteps, outputSchema } = world;
    const perform = {
      start: () =>
        append({ kind: "run.started", setup: { model: "a/main", maxSteps, outputSchema, holdsNotes: review && true } }),
      "call-model": callModel,
      "run-tools": ({ calls }) => runTool(calls[0]),
      "run-hooks": ({ invocation }) => runHooks(invocation.key, invocation.event.hook),
      record: ({ step }) => append(step),
      advance: ({ workflow }) => workflow({ run, append }),
    }[action.kind];
    if (action.kind === "finish")
      return { steps, result: { status: action.status, error: action.error, answer: answerOf(steps) } };
    await perform(action);
  }
  throw new Error("The loop does not end.");
}

/** What was paid for, done and decided. Neither an interruption nor the call that it cut off is part of it. */
const workOf = (steps) =>
  steps
    .filter(({ kind, reason }) => !["run.interrupted", "model.started"].includes(kind) && reason !== "interrupted")
    .map(({ kind, model, parts, status, point, cause, gaps }) => ({ kind, model, parts, status, point, cause, gaps }));

test("any prefix of a run's steps resumes to the same ending, and repeats no finished step", async () => {
  const endings = new Set();
  await fc.assert(
    fc.asyncProperty(scenario, async (world) => {
      const whole = await drive(world, []);
      endings.add(whole.result.error?.code ?? whole.result.status);
      for (let length = 1; length <= whole.steps.length; length++) {
        const resumed = await drive(world, whole.steps.slice(0, length));
        expect(resumed.result).toEqual(whole.result);
        expect(workOf(resumed.steps)).toEqual(workOf(whole.steps));
      }
    }),
    { seed: 19, numRuns: 400 },
  );
  const reached = [
    "succeeded",
    "denied",
    "max_steps",
    "provider_error",
    "invalid_output",
    "review_rejected",
    "empty_response",
  ];
  expect([...endings]).toEqual(expect.arrayContaining(reached));
});

test("a run that is interrupted three times at one step fails, unless a step finished in between", () => {
  const actionAfter = (...kinds) => {
    const steps = kinds.map((kind, seq) => ({ kind, seq, reason: "It crashed." }));
    return nextAction(
      { request: { task: { kind: "procedure", name: "dream" } }, steps, chars: 0 },
      { spec: {}, checks: [] },
    );
  };
  const twice = ["run.started", "run.interrupted", "run.interrupted"];
  expect(actionAfter(...twice, "run.interrupted")).toMatchObject({
    kind: "finish",
    error: { code: "too_many_attempts" },
  });
  expect(actionAfter(...twice, "noted", "run.interrupted")).toMatchObject({ kind: "advance" });
});
