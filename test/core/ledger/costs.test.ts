import { expect, test } from "vitest";
import { MODELS, sharedHoldfast } from "../../support/holdfast.ts";
import { relaying } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const costs = async (query) => (await holdfast.http.get(`/v1/costs?${query}`)).body;

test.each([
  [MODELS.anthropic, 0.0024, 0.0081],
  [MODELS["openai-responses"], 0.000885, 0.000675],
  [MODELS["openai-chat"], 0.0024, 0.0081],
])("cached tokens are billed once, at their own rate, on %s", async (model, cost, saved) => {
  const reply = { text: "OK.", usage: { fresh: 1000, cacheRead: 9000, output: 100 } };
  const agent = await holdfast.agent({ model }, reply);
  expect(await agent.run("word ".repeat(2000))).toMatchObject({
    cost_usd: cost,
    usage: { input_tokens: 10_000, cache_read_tokens: 9000, cache_write_tokens: 0, output_tokens: 100 },
  });
  expect(agent.billUsd()).toBe(cost);
  await expect.poll(() => costs(`agent=${agent.name}`)).toMatchObject({ total_usd: cost, cache_saved_usd: saved });
});

test("each call counts once, under the agent that made it, however the costs are grouped or exported", async () => {
  const child = await holdfast.agent();
  const agent = await holdfast.agent(
    { delegates: [child.name], helper_model: MODELS["openai-chat"] },
    relaying("delegate", { agent: child.name, input: "Dig." }),
  );
  await agent.run();
  agent.reply({ text: "OK.", usage: { fresh: 10, output: 2 } });
  await agent.helpers(["a"]);
  const own = `agent=${agent.name}`;
  await expect.poll(() => costs(own)).toMatchObject({ total_usd: agent.billUsd(), items: [{ calls: 3 }] });
  await expect
    .poll(() => costs(`agent=${child.name}&group_by=trigger`))
    .toMatchObject({ items: [{ trigger: "delegate", cost_usd: child.billUsd() }] });

  const keys = async (by) => (await costs(`${own}&group_by=${by}`)).items.map((item) => [item[by], item.calls]);
  expect(await keys("model")).toEqual([
    [MODELS.anthropic, 2],
    [MODELS["openai-chat"], 1],
  ]);
  const first = await costs(`${own}&group_by=model&limit=1`);
  expect(first).toMatchObject({ total_usd: agent.billUsd(), items: [{ calls: 2 }] });
  const second = await costs(`${own}&group_by=model&limit=1&cursor=${first.next_cursor}`);
  expect(second).toMatchObject({ items: [{ calls: 1 }], next_cursor: null });
  expect(await keys("trigger")).toEqual([
    ["api", 2],
    ["helper", 1],
  ]);

  const {
    month,
    items: [{ day }],
  } = await costs(own);
  expect(month.forecast_usd).toBeGreaterThanOrEqual(month.spent_usd);
  expect((await costs(`${own}&from=${day}&to=${day}`)).total_usd).toBe(agent.billUsd());
  expect(await costs(`${own}&to=2020-01-01T00:00:00Z`)).toMatchObject({ total_usd: 0, items: [] });

  const [header, , helper] = (await costs(`${own}&group_by=trigger&format=csv`)).split("\n");
  expect(header).toBe(
    "trigger,calls,input_tokens,cache_read_tokens,cache_write_tokens,output_tokens,cost_usd,estimated_usd,cache_saved_usd",
  );
  expect(helper).toBe("helper,1,10,0,0,2,0.000020000,0.000000000,0.000000000");
});

test("runs are listed newest first, filtered, and paged without a gap", async () => {
  const agent = await holdfast.agent();
  const ids = [];
  for (const session of ["a", "b", "a"]) ids.unshift((await agent.run("Go.", { session })).id);
  const path = `/v1/runs?agent=${agent.name}&status=succeeded`;
  await expect.poll(() => holdfast.list(path)).toHaveLength(3);

  const { body: first } = await holdfast.http.get(`${path}&limit=2`);
  const { body: second } = await holdfast.http.get(`${path}&limit=2&cursor=${first.next_cursor}`);
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
  expect(second.next_cursor).toBeNull();
  expect(await holdfast.list(`${path}&session=b`)).toMatchObject([{ id: ids[1] }]);
});

test("a listed run is marked as truncated only if it was cut", async () => {
  const agent = await holdfast.agent();
  for (const length of [2000, 2001]) await agent.run("x".repeat(length));
  const listed = async () =>
    (await holdfast.list(`/v1/runs?agent=${agent.name}`)).map(({ input, truncated }) => [input.length, truncated]);
  await expect.poll(listed).toEqual([
    [2000, true],
    [2000, undefined],
  ]);
});
