import { expect, test } from "vitest";
import { gate, never, sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { expectExactRecord, saidTo, sessionPath, steer } from "./talk.ts";

const holdfast = await sharedHoldfast();
const session = "s";

/** A run whose first model call is held open. */
async function startedRun(config, first, options = { session }) {
  const held = gate();
  const agent = await holdfast.agent(config, sequence({ ...first, hold: held.wait() }, "Second."));
  const run = await agent.start("Go.", options);
  await agent.called();
  return { agent, run, release: held.open };
}

test("messages are received after the turn's results, in order, and every request stays on record as it was sent", async () => {
  const { agent, run, release } = await startedRun({}, calling("read_file", { path: "agent.yaml" }));
  expect((await steer(holdfast, run, "In Dutch.")).status).toBe(202);
  await steer(holdfast, run, "And briefly.");
  release();

  expect(await holdfast.ended(run)).toMatchObject({ steering: [{ input: "In Dutch." }, { input: "And briefly." }] });
  expect(agent.calls[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user", "user"]);
  const next = await agent.run("More.", { session });
  expect(saidTo(agent.calls[2])).toMatch(/In Dutch\..*And briefly\..*Second\..*More\./s);
  await expectExactRecord(holdfast, [run, next], agent.calls);
});

test("a message that arrives during the last answer triggers another", async () => {
  const { agent, run, release } = await startedRun({}, { text: "First." }, {});
  await steer(holdfast, run, "In Dutch.");
  release();
  expect((await holdfast.ended(run)).output).toBe("Second.");
  expect(agent.calls[1].input).toBe("In Dutch.");
});

test("a message that the run has no step left for becomes the session's next run", async () => {
  const { agent, run, release } = await startedRun({ max_steps: 1 }, { text: "First." });
  await steer(holdfast, run, "In Dutch.");
  release();

  const { output, warnings } = await holdfast.ended(run);
  expect(saidTo(await agent.called(2))).toMatch(/First\..*In Dutch\./s);
  const [next] = (await holdfast.http.get(sessionPath(agent, session))).body.runs;
  expect([output, next.input, warnings]).toEqual(["First.", "In Dutch.", [expect.stringContaining(next.id)]]);
});

test("a cancelled run says that it did not receive a message, and an ended one accepts none", async () => {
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
  const { agent, run, release } = await startedRun({ hooks: [{ at: "run_start", script }] }, { text: "First." });
  await steer(holdfast, run, "My card is 4111.");
  release();
  expect((await agent.called(2)).input).toBe("My card is ****.");
});

/** An agent whose first turn calls `pay`, which needs approval, and then writes a file. */
async function payer(first = {}) {
  const toolServer = await holdfast.receiver();
  const calls = [{ name: "pay" }, { name: "write_file", input: { path: "workspace/paid.md", content: "Paid." } }];
  const http_tools = { pay: { description: "Pays", url: toolServer.url } };
  const agent = await holdfast.agent({ http_tools }, sequence({ calls, ...first }, "Left alone."));
  const expectNothingDone = async () =>
    expect([toolServer.hits, await agent.file("workspace/paid.md")]).toEqual([[], null]);
  return { agent, expectNothingDone };
}

const approve = ({ id }) => holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });

test("a message voids a pending approval, and the model gets it before any more of that turn's calls run", async () => {
  const { agent, expectNothingDone } = await payer();
  const run = await agent.run("Pay.", { session });
  const approval = await holdfast.seen(run, "approval.requested");
  await steer(holdfast, run, "Keep it.");

  expect(await approve(approval)).toMatchObject({ status: 409, body: { error: { details: { status: "void" } } } });
  expect((await holdfast.ended(run)).output).toBe("Left alone.");
  expect(agent.calls[1]).toMatchObject({ input: "Keep it." });
  expect(saidTo(agent.calls[1]).match(/cancelled: .*new message/g)).toHaveLength(2);
  await expectNothingDone();
});

test("nobody is asked about a call that a message has overtaken", async () => {
  const held = gate();
  const { agent, expectNothingDone } = await payer({ hold: held.wait() });
  const run = await agent.start("Pay.");
  await agent.called();
  await steer(holdfast, run, "Keep it.");
  held.open();
  expect((await holdfast.events(run)).map(({ event }) => event)).not.toContain("approval.requested");
  await expectNothingDone();
});

test("a message also stops a call that is approved and has not run yet", async () => {
  const { agent, expectNothingDone } = await payer();
  const run = await agent.run("Pay.");
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`);
  await approve(await holdfast.seen(run, "approval.requested"));
  await steer(holdfast, run, "No, keep it.");
  await holdfast.http.post(`/v1/agents/${agent.name}/resume`);
  expect((await holdfast.ended(run)).output).toBe("Left alone.");
  await expectNothingDone();
});

test("a message takes the place of the answer to a question", async () => {
  const agent = await holdfast.agent(
    { tools: ["ask_user"] },
    sequence(calling("ask_user", { question: "Tea?" }), "OK."),
  );
  const run = await agent.run();
  await steer(holdfast, run, "Coffee.");
  expect((await holdfast.ended(run)).tool_calls[0].output).toMatch(/^cancelled/);
  expect(agent.calls[1].input).toBe("Coffee.");
});

test("a message ends a delegate that waits for approval", async () => {
  const { agent: child, expectNothingDone } = await payer();
  const delegating = calling("delegate", { agent: child.name, input: "Pay." });
  const agent = await holdfast.agent({ delegates: [child.name] }, sequence(delegating, "Stopped."));
  const run = await agent.start();
  await holdfast.seen(await holdfast.seen(run, "child.started"), "approval.requested");
  await steer(holdfast, run, "Keep it.");
  expect(await holdfast.ended(run)).toMatchObject({ output: "Stopped.", children: [{ status: "cancelled" }] });
  await expectNothingDone();
});

test("on_busy: interrupt ends the session's run if it waits for a person, and otherwise queues", async () => {
  const { agent, expectNothingDone } = await payer();
  const waiting = await agent.run("Pay.", { session });
  expect((await agent.run("Keep it.", { session, on_busy: "interrupt" })).output).toBe("Left alone.");
  expect(saidTo(agent.calls[1])).toMatch(/Pay\..*cancelled.*Keep it\./s);
  expect((await holdfast.read(waiting)).status).toBe("cancelled");
  await expectNothingDone();

  const working = await startedRun({}, { text: "First." });
  const next = await working.agent.start("More.", { session, on_busy: "interrupt" });
  working.release();
  expect([await holdfast.ended(working.run), await holdfast.ended(next)]).toMatchObject([
    { output: "First." },
    { output: "Second." },
  ]);
});
