import { expect, test } from "vitest";
import { ask, failsWhen, parallel, retry, sequence } from "../../../src/sdk/compose/index.ts";
import { never, sequence as replies, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const stepOf = ({ name }) => ask(holdfast.client.agent(name));
const PROVIDER_ERROR = { error: { status: 400 } };

test("a failure cancels its siblings' runs, and the same key then pays only for what had not succeeded", async () => {
  const [first, slow] = await Promise.all([holdfast.agent({}, "Draft."), holdfast.agent({}, { hold: never })]);
  const broken = await holdfast.agent({}, () => slow.called().then(() => PROVIDER_ERROR));
  const flow = sequence(stepOf(first), parallel({ slow: stepOf(slow), broken: stepOf(broken) }));
  const statuses = [];
  const onEvent = ({ event, data }) => event === "run.ended" && statuses.push(data.status);

  await expect(flow("Go.", { key: "k", onEvent })).rejects.toMatchObject({ code: "provider_error" });
  expect(statuses).toEqual(["succeeded", "failed", "cancelled"]);

  slow.reply("A");
  broken.reply("B");
  expect(await flow("Go.", { key: "k" })).toEqual({ slow: "A", broken: "B" });
  expect(await flow("Go.", { key: "k" })).toEqual({ slow: "A", broken: "B" });
  expect([first, slow, broken].map(({ calls }) => calls.length)).toEqual([1, 2, 2]);
});

test("a second execution replays the first one's failures and success at no cost, and a new key starts over", async () => {
  const agent = await holdfast.agent({}, replies(PROVIDER_ERROR, "Bad.", "Good.", "New."));
  const checked = failsWhen(stepOf(agent), (text) => text === "Bad.");
  const flow = retry(checked, { delayMs: 0 });

  expect([await flow("Go.", { key: "k" }), await flow("Go.", { key: "k" })]).toEqual(["Good.", "Good."]);
  expect(agent.calls).toHaveLength(3);
  expect(await flow("Go.", { key: "other" })).toBe("New.");
});

test("a run that fails as soon as it is stored is started once per execution", async () => {
  const step = stepOf(await holdfast.agent({ model: "anthropic/claude-unheard-of" }));
  const ids = new Set();
  const onEvent = ({ event, data }) => event === "run.ended" && ids.add(data.id);

  await expect(step("Go.", { key: "k", onEvent })).rejects.toMatchObject({ code: "model_unpriced" });
  await expect(step("Go.", { key: "k", onEvent })).rejects.toMatchObject({ code: "model_unpriced" });
  expect(ids.size).toBe(2);
});
