import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { approvalPrompt } from "../../src/cli/approval-prompt.ts";
import { printErr } from "../../src/cli/terminal.ts";
import { decide, pending, refundAgent } from "../core/tools/refund-agent.ts";
import { sharedHoldfast } from "../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const streams = [process.stdin, process.stderr];
const wereTerminals = streams.map(({ isTTY }) => isTTY);
let shown = "";

beforeEach(() => {
  shown = "";
  for (const stream of streams) stream.isTTY = true;
  vi.spyOn(process.stderr, "write").mockImplementation((text) => {
    shown += text;
  });
});

afterEach(() => {
  vi.restoreAllMocks();
  for (const [position, stream] of streams.entries()) stream.isTTY = wereTerminals[position];
});

const follow = (run, ask) => holdfast.client.follow(run, { onApproval: approvalPrompt(holdfast.client, ask) });

test.each([
  { typed: " Y ", status: "ok", toolResult: /./ },
  { typed: "", status: "denied", toolResult: /^denied/ },
  { typed: "Offer a voucher.", status: "denied", toolResult: /Offer a voucher\./ },
])("typing $typed leaves the call $status", async ({ typed, status, toolResult }) => {
  const { agent } = await refundAgent(holdfast);
  expect(await follow(await agent.run(), async () => typed)).toMatchObject({ tool_calls: [{ status }] });
  expect(shown).toMatch(/asks about refund.*"amount": 10/s);
  expect(agent.calls[1].results[0]).toMatch(toolResult);
});

test("a decision that is refused is reported with another way to decide, and the run is still followed", async () => {
  const { agent } = await refundAgent(holdfast);
  const run = await agent.run();
  const following = follow(run, async () => "why ".repeat(10_000));
  await expect.poll(() => shown).toMatch(/Not decided: .*\nDecide with: holdfast approvals approve /);
  await decide(holdfast, await pending(holdfast, run));
  expect(await following).toMatchObject({ status: "succeeded" });
});

test("output produced while a prompt is open is printed after it", async () => {
  const { agent } = await refundAgent(holdfast);
  await follow(await agent.run(), async () => {
    printErr("A sibling has ended.");
    process.stderr.write("Approve? y\n");
    return "y";
  });
  expect(shown).toContain("Approve? y\nA sibling has ended.\n");
});
