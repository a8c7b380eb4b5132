import { expect, test } from "vitest";
import { gate, never, sequence, sharedHoldfast } from "../support/holdfast.ts";
import { calling } from "../support/replies.ts";
import { expectExactRecord, saidTo, sessionPath, steer } from "./talk.ts";

const holdfast = await sharedHoldfast();
const session = "s";

/** A run whose first model call is held open. */
async function underWay(config, first, options = { session }) {
  const held = gate();
  const agent = await holdfast.agent(config, sequence({ ...first, hold: held.wait() }, "Second."));
  const run = await agent.start("Go.", options);
  await agent.called();
  return { agent, run, release: held.open };
}

test("messages are heard after the turn's results, in order, and every request stays on record as it was sent", async () => {
  const { agent, run, release } = await underWay({}, calling("read_file", { path: "agent.yaml" }));
  expect((await steer(holdfast, run, "In Dutch.")).status).toBe(202);
  await steer(holdfast, run, "And briefly.");
  release();

  expect(await holdfast.ended(run)).toMatchObject({ steering: [{ input: "In Dutch." }, { input: "And briefly." }] });
  expect(agent.calls[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user", "user"]);
  const next = await agent.run("More.", { session });
  expect(saidTo(agent.calls[2])).toMatch(/In Dutch\..*And briefly\..*Second\..*More\./s);
  await expectExactRecord(holdfast, [run, next], agent.calls);
});

test("a message that arrives during the last answer earns another", async () => {
  const { agent, run, release } = await underWay({}, { text: "First." }, {});
  await steer(holdfast, run, "In Dutch.");
  release();
  expect((await holdfast.ended(run)).output).toBe("Second.");
  expect(agent.calls[1].input).toBe("In Dutch.");
});

test("a message that the run has no step left for becomes the session's next run", async () => {
  const { agent, run, release } = await underWay({ max_steps: 1 }, { text: "First." });
  await steer(holdfast, run, "In Dutch.");
  release();

  const { output, warnings } = await holdfast.ended(run);
  expect(saidTo(await agent.called(2))).toMatch(/First\..*In Dutch\./s);
  const [next] = (await holdfast.http.get(sessionPath(agent, session))).body.runs;
  expect([output, next.input, warnings]).toEqual(["First.", "In Dutch.", [expect.stringContaining(next.id)]]);
});

test("a cancelled run says that it did not hear a message, and an ended one takes none", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const run = await agent.start("Go.", { session });
  await agent.called();
  await steer(holdfast, run, "In Dutch.");
  expect((await holdfast.cancel(run)).warnings).toEqual([expect.stringContaining("Send them again")]);
  expect(await steer(holdfast, run, "Hello?")).toMatchObject({ status: 409, body: { error: { code: "conflict" } } });
  expect((await steer(holdfast, run, " ")).status).toBe(400);
});

test("a message passes the hook that guards a run's input", async () => {
  const script = 'return { input: event.input.replace("4111", "****") };';
  const { agent, run, release } = await underWay({ hooks: [{ at: "run_start", script }] }, { text: "First." });
  await steer(holdfast, run, "My card is 4111.");
  release();
  expect((await agent.called(2)).input).toBe("My card is ****.");
});
