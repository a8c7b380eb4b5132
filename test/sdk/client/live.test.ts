import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { createClient, tool } from "../../../src/sdk/client/index.ts";
import { calling, runnerName, trusting } from "../../features/runners/support.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { client } = holdfast;

/** Reads an iterator in the background until the test ends. Resolves once its feed is live. */
async function collect(open) {
  const stop = new AbortController();
  const received = [];
  const live = Promise.withResolvers();
  const reading = (async () => {
    const onStatus = (status) => status === "live" && live.resolve();
    for await (const event of open({ signal: stop.signal, onStatus })) received.push(event);
  })();
  onTestFinished(() => stop.abort() ?? reading);
  await Promise.race([live.promise, reading]);
  return received;
}

const ends = (received) => received.filter(({ event }) => event === "run.ended").map(({ data }) => data.input);
const listed = (agent, status) => holdfast.list(`/v1/runs?agent=${agent.name}&status=${status}`);

test("attach yields every event of current and later runs, and none of earlier runs or other agents", async () => {
  const held = gate();
  const reply = ({ input }) => ({ text: "Hello.", hold: input.includes("during") ? held.wait() : undefined });
  const [agent, other] = await Promise.all([holdfast.agent({}, reply), holdfast.agent()]);
  await agent.run("before");
  const during = await agent.start("during");
  await expect.poll(() => listed(agent, "running")).toMatchObject([{ id: during.id }]);

  const received = await collect(client.agent(agent.name).attach);
  held.open();
  const [, after] = await Promise.all([other.run("elsewhere"), agent.run("after")]);

  await expect.poll(() => ends(received).sort()).toEqual(["after", "during"]);
  for (const { id } of [during, after]) {
    const events = (await holdfast.events(id)).map((event) => ({ ...event, run_id: id }));
    expect(received.filter(({ run_id }) => run_id === id)).toEqual(events);
  }
});

test("attach finds a run that started and ended while its feed was down", async () => {
  const agent = await holdfast.agent();
  const sockets = [];
  vi.stubGlobal(
    "WebSocket",
    class {
      constructor() {
        sockets.push(this);
      }
      close() {}
    },
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  const collecting = collect(client.agent(agent.name).attach);
  await expect.poll(() => sockets).toHaveLength(1);
  await agent.run("missed");
  await expect.poll(() => listed(agent, "succeeded")).toHaveLength(1);
  sockets[0].onopen();

  const received = await collecting;
  await expect.poll(() => ends(received)).toEqual(["missed"]);
});

test("the feed is an iterator", async () => {
  const agent = await holdfast.agent();
  const received = await collect((await holdfast.token(["read"], [agent.name])).client.feed);
  await agent.run("Hi");
  await expect.poll(() => ends(received)).toEqual(["Hi"]);
});

test("a wrong token or agent throws instead of yielding nothing", async () => {
  const stranger = createClient({ url: holdfast.url, token: "wrong" });
  await expect(stranger.feed().next()).rejects.toMatchObject({ code: "unauthorized" });
  await expect(stranger.serve(runnerName(), {})).rejects.toMatchObject({ code: "unauthorized" });
  await expect(client.agent("nobody-at-all").attach().next()).rejects.toMatchObject({ code: "not_found" });
});

test("a function is a tool, whose input is parsed and whose errors reach the model", async () => {
  const runner = runnerName();
  const halve = tool({
    description: "Halves an even number",
    input: z.object({ n: z.int().refine((n) => n % 2 === 0, "must be even") }),
    run({ n }) {
      if (n === 0) throw new Error("Nothing to halve.");
      return { half: n / 2 };
    },
  });
  const serving = await client.serve(runner, { halve });
  onTestFinished(serving.close);
  const calls = [4, 3, 0].map((n) => ["halve", { n }]);
  const agent = await holdfast.agent(trusting(runner, ["halve"]), calling(runner, ...calls));

  expect((await agent.run()).tool_calls).toMatchObject([
    { status: "ok", output: expect.stringContaining('{"half":2}') },
    { status: "error", output: expect.stringMatching(/^invalid_tool_input.*n: must be even/s) },
    { status: "error", output: expect.stringContaining("Nothing to halve.") },
  ]);
});
