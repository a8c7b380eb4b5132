import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { gate, never, startHoldfast } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await startHoldfast();
const range = (length) => Array.from({ length }, (_, index) => index);
const statusesOf = async (runs) => (await Promise.all(runs.map(holdfast.read))).map(({ status }) => status);
const photo = { media_type: "image/png", base64: randomBytes(3_000_000).toString("base64") };

test("large runs of all agents share one budget of memory, and small runs go past them", async () => {
  const provider = gate();
  const config = { max_concurrent_runs: 8, context_window: 1_000_000 };
  const reply = ({ input }) => ({ text: "Seen.", hold: input.endsWith("Hello.") ? undefined : provider.wait() });
  const [one, other] = [await holdfast.agent(config, reply), await holdfast.agent(config, reply)];
  const runs = [];
  for (const agent of [one, one, other, other]) runs.push(await agent.start("Look.", { attachments: [photo] }));
  runs.push(await one.start("word ".repeat(100_000)));
  await provider.reached(3);

  expect((await other.run("Hello.")).status).toBe("succeeded");
  expect(await statusesOf(runs)).toEqual(["running", "running", "running", "queued", "queued"]);
  provider.open();
  for (const run of runs) expect((await holdfast.ended(run)).status).toBe("succeeded");
});

test("a run that grows large while there is no room waits for it", async () => {
  const provider = gate();
  const viewer = await holdfast.agent({ max_concurrent_runs: 8 }, () => ({ text: "Seen.", hold: provider.wait() }));
  for (const _ of range(4)) await viewer.start("Look.", { attachments: [photo] });
  const long = { ...calling("list_files"), text: "word ".repeat(100_000), usage: { output: 100 } };
  const writer = await holdfast.agent({ context_window: 1_000_000 }, ({ turn }) => (turn === 0 ? long : "Done."));
  const run = await holdfast.waiting(await writer.start(), "memory");
  provider.open();
  expect((await holdfast.ended(run)).output).toBe("Done.");
});

test("after a crash runs resume one at a time, and one that hangs does not keep the rest", async () => {
  const agent = await holdfast.agent({ max_concurrent_runs: 8 }, { hold: never });
  const runs = [];
  for (const index of range(3)) runs.push(await agent.start(`Job ${index}`));
  await agent.called(3);
  await holdfast.kill();
  agent.reply(({ input }) => (input.endsWith("0") ? { hold: never } : "Done."));
  await holdfast.start();

  const ended = await Promise.all(runs.slice(1).map(holdfast.ended));
  expect(ended.map(({ output }) => output)).toEqual(["Done.", "Done."]);
  const resumed = await holdfast.seen(runs[2], "run.interrupted");
  expect(resumed.at >= ended[0].ended_at).toBe(true);
  expect((await holdfast.read(runs[0])).status).toBe("running");
});
