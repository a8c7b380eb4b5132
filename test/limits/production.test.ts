import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { KIB, LIMITS, MIB } from "../../src/contract/limits.ts";
import { pending, refund, refundAgent } from "../core/tools/refund-agent.ts";
import { sharedHoldfast, turns } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** A long answer of few tokens, which no output limit cuts short. */
const saying = (text) => ({ text, usage: { output: 10 } });

test.each([
  ["parameters", /too many SQL variables/],
  ["pattern", /pattern too complex/],
  ["statement", /statement too long/],
  ["row", /TOOBIG/],
  ["object-row", /TOOBIG/],
  ["queries", /Too many D1 queries/],
  ["subrequests", /Too many subrequests/],
  ["object-queries", /Too many D1 queries/],
  ["object-subrequests", /Too many subrequests/],
  ["message", /15000/],
  ["messages", /15000/],
  ["key", /10020/],
  ["writes", /10058/],
  ["call", /limited to 32MiB/],
])("the tests' Worker is held to Cloudflare's limit on %s", async (limit, refusal) => {
  expect((await http.get(`/test/overstep/${limit}`)).text).toMatch(refusal);
});

test.each(["agent", "fleet", "notifier"])(
  "an old %s refuses a newer release's message, and does not drop it",
  async (object) => {
    expect((await http.get(`/test/overstep/newer-${object}`)).text).toMatch(/This release does not know/);
  },
);

test("runs that bring the same attachment at once all get it, although R2 takes one write a second to a key", async () => {
  const agent = await holdfast.agent({ max_concurrent_runs: 4 });
  const attachments = [{ media_type: "image/png", base64: randomBytes(300).toString("base64") }];
  await Promise.all(times(4, () => agent.run("Look.", { attachments })));
  expect(agent.calls.filter(({ text }) => text.includes(attachments[0].base64))).toHaveLength(4);
});

test("an answer too large for a row fails its run or its helper at once, and is paid for once", async () => {
  const agent = await holdfast.agent({}, saying("茶".repeat(0.75 * MIB)));
  const error = { code: "provider_error", message: expect.stringContaining("larger than 1.5 MiB") };
  expect(await agent.run()).toMatchObject({ status: "failed", error });
  expect((await agent.helpers(["Go."])).results).toMatchObject([{ error }]);
  expect(agent.calls).toHaveLength(2);
  expect((await agent.budget()).daily.held_usd).toBe(0);
});

test("a run ends before it outgrows a message between objects, and can still be read and replayed", async () => {
  // One dash makes V8 send a whole string at two bytes a character.
  const agent = await holdfast.agent({}, saying(`—${"x".repeat(MIB)}`));
  const run = await agent.helpers(times(20, String), { max_concurrent: 2 });

  expect([run.status, run.error.code]).toEqual(["failed", "too_large"]);
  const answered = run.results.filter(({ status }) => status === "succeeded");
  expect(answered.length).toBeGreaterThanOrEqual(Math.floor(LIMITS.runChars / MIB));
  expect((await holdfast.ended(run)).results).toHaveLength(20);
  expect((await agent.budget()).daily.held_usd).toBe(0);
});

test("changes that together pass the size of a row in D1 all reach the ledger", async () => {
  const note = "茶".repeat(225 * KIB);
  const reply = turns({ ...refund(10, { note }), usage: { output: 10 } });
  const { agent } = await refundAgent(holdfast, { reply, max_concurrent_runs: 3 });
  const runs = await Promise.all(times(3, () => agent.run()));
  for (const run of runs) expect((await pending(holdfast, run)).input.note).toHaveLength(note.length);

  // This voids the three in one transaction, and the ledger is told to forget them only after that.
  await http.delete(`/v1/agents/${agent.name}`);
  await expect.poll(() => holdfast.list(`/v1/approvals?agent=${agent.name}`)).toEqual([]);
});
