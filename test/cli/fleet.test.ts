import { expect, test } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";

const holdfast = await startHoldfast();
const text = async (...args) => (await holdfast.cli(args)).stdout;
const json = async (...args) => JSON.parse(await text(...args, "--json"));

test("a run shows in the agents, the budget and the costs, which agree with the ledger", async () => {
  const usage = { fresh: 1000, cacheRead: 2000, cacheWrite: 500, output: 300 };
  const { name, run } = await holdfast.agent(
    { description: "Counts", budget: { daily_usd: 2 } },
    { text: "OK.", usage },
  );
  await run();

  expect(await text("agents")).toMatch(new RegExp(`${name} +anthropic/claude-haiku-4-5 +active +Counts`));
  expect(await text("budget", name)).toMatch(/today +\$0\.003325 +\$0\.00 +\$2\.00/);
  expect((await json("budget")).daily.cap_usd).toBe(25);

  await expect
    .poll(() => text("costs", "--by", "agent"))
    .toMatch(new RegExp(`${name} +1 +3,500 +2,000 +300 +\\$0\\.003325`));
  expect(await text("costs", "--agent", name)).toMatch(/Cache saved +\$0\.001675\nThis month .* forecast/);
  expect(await text("costs", "--csv", "--by", "model")).toMatch(/anthropic\/claude-haiku-4-5,.*0\.003325/);
  expect((await json("costs", "--to", "2020-01-01")).items).toEqual([]);
  expect(await holdfast.cli(["costs", "--check"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("ledger agree"),
  });
});

test.each(["the agent", "the fleet"])("while %s is paused a run waits, and resuming starts it", async (target) => {
  const agent = await holdfast.agent();
  const names = target === "the agent" ? [agent.name] : [];
  expect(await json("pause", ...names)).toEqual({ paused: true });

  const run = await agent.start();
  expect(await text("runs", run.id)).toMatch(/Status +(queued|waiting)/);
  expect(agent.calls).toEqual([]);
  expect(await json("resume", ...names)).toEqual({ paused: false });
  expect((await holdfast.ended(run)).status).toBe("succeeded");
});

test("a cap that stops a run shows in the alerts", async () => {
  const agent = await holdfast.agent({ budget: { daily_usd: 0.000001 } });
  await agent.run();
  await expect.poll(() => text("alerts", "--agent", agent.name)).toContain("budget.exceeded");
});

test("settings are patched, and pricing a model makes it usable", async () => {
  expect((await json("settings", "patch", '{"budget": {"monthly_usd": 99}}')).budget).toEqual({
    daily_usd: 25,
    monthly_usd: 99,
  });
  for (const patch of ['{"budget": {"dayly_usd": 1}}', '{"budget": {"daily_usd": 1e999}}', "{budget"]) {
    expect((await holdfast.cli(["settings", "patch", patch])).code).toBe(1);
  }

  const agent = await holdfast.agent({ model: "compatible/new-1.5" });
  expect((await agent.run()).error.code).toBe("model_unpriced");
  await text("settings", "price", "compatible/new-1.5", "--input", "0", "--output", "2.5");
  expect(await json("settings")).toMatchObject({
    budget: { daily_usd: 25 },
    prices: { "compatible/new-1.5": { input: 0, output: 2.5 } },
  });
  expect((await agent.run()).status).toBe("succeeded");
});

test("a secret is read from standard input without its line end, and can be deleted", async () => {
  await holdfast.cli(["secrets", "set", "DESK_TOKEN"], { stdin: "s3cret-value\r\n" });
  expect(await text("secrets")).toContain("DESK_TOKEN");

  const desk = await holdfast.receiver();
  const tool = {
    description: "Pings",
    url: desk.url,
    risk: "read_only",
    headers: { "X-Key": "<${secrets.DESK_TOKEN}>" },
  };
  const agent = await holdfast.agent({ http_tools: { ping: tool } }, ({ turn }) =>
    turn ? "Done." : { calls: [{ name: "ping" }] },
  );
  await agent.run();
  expect(desk.hits[0].headers["x-key"]).toBe("<s3cret-value>");

  await text("secrets", "delete", "DESK_TOKEN");
  expect(await text("secrets", "list")).not.toContain("DESK_TOKEN");
});

test("a token is printed on its own, works within its scopes, and stops when revoked", async () => {
  const env = { HOLDFAST_TOKEN: (await text("tokens", "create", "reader", "--scopes", "read,run")).trim() };
  expect((await holdfast.cli(["agents"], { env })).code).toBe(0);
  expect(JSON.parse((await holdfast.cli(["tokens", "--json"], { env })).stdout).error.code).toBe("forbidden");

  const { id } = (await json("tokens")).items.find(({ name }) => name === "reader");
  await text("tokens", "revoke", id);
  expect(await holdfast.cli(["agents"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("HOLDFAST_TOKEN"),
  });
});

test("the CLI and the client follow a run across a restart, and miss no event", async () => {
  const agent = await holdfast.agent({}, (_, index) => (index === 0 ? { text: "Lost words", stall: {} } : "Whole."));
  const run = await agent.start();
  const followed = holdfast.events(run);
  const looking = { text: "Looking.", calls: [{ name: "read_file", input: { path: "agent.yaml" } }] };
  const other = await holdfast.agent({}, (call, index) =>
    index === 0 ? looking : agent.script.reply(call, index - 1),
  );
  const command = holdfast.cli(["run", other.name, "Go."]);
  await holdfast.seen(run, "text.delta");
  await expect.poll(() => command.output.stdout).toContain("Looking.");
  await other.called(2);

  await holdfast.restart();
  await holdfast.cron();

  expect(await command).toMatchObject({ code: 0, stdout: "Looking.\nWhole.\n" });
  expect(await followed).toEqual((await holdfast.http.get(`/v1/runs/${run.id}/events`)).body);
});
