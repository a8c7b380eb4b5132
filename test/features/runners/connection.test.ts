import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { RUNNER_PROTOCOL } from "../../../src/contract/runners.ts";
import { never, sharedHoldfast, startHoldfast } from "../../support/holdfast.ts";
import { calling, listed, localTool, runnerName, schemaOf, serve, trusting } from "./support.ts";

const holdfast = await sharedHoldfast();

const WORK = { name: "work", description: "", input_schema: schemaOf({}) };
const offer = (http, name, body = {}) => http.post(`/v1/runners/${name}/tickets`, { tools: [WORK], ...body });

/** A runner that does only what the test does for it. Null if it is refused. */
async function openSocket(name, ticket) {
  const address = `${holdfast.url.replace("http", "ws")}/v1/runners/${name}/connection`;
  const socket = new WebSocket(address, [RUNNER_PROTOCOL, `ticket.${ticket}`]);
  onTestFinished(() => socket.close());
  const [{ type }] = await Promise.race([once(socket, "open"), once(socket, "error")]);
  return type === "open" ? socket : null;
}

test("connecting takes the runner scope, and a ticket works once", async () => {
  const name = runnerName();
  const other = await holdfast.token(["read", "run", "write", "approve"]);
  expect((await offer(other.http, name)).status).toBe(403);

  const { http } = await holdfast.token(["runner"]);
  const { ticket } = (await offer(http, name)).body;
  expect(await openSocket(name, "wrong")).toBeNull();
  expect(await openSocket(name, ticket)).not.toBeNull();
  expect(await openSocket(name, ticket)).toBeNull();
  expect((await http.get("/v1/runners")).status).toBe(403);
});

test.each([
  ["a risk class of its own", [{ ...WORK, risk: "read_only" }], /risk/],
  ["two tools of one name", [WORK, WORK], /the same name/],
  ["an input that is no object", [{ ...WORK, input_schema: { type: "string" } }], /type: object/],
])("an offer with %s is refused", async (_, tools, message) => {
  const { status, body } = await offer(holdfast.http, runnerName(), { tools });
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(message)]);
});

test("a name belongs to its runner until an admin forgets it", async () => {
  const name = runnerName();
  const runner = await serve(holdfast, name, [localTool("work")]);
  const confined = await holdfast.token(["runner"], ["someone"]);
  expect((await offer(holdfast.http, name)).status).toBe(409);
  expect((await holdfast.http.delete(`/v1/runners/${name}`)).status).toBe(409);

  await runner.stop();
  expect((await offer(confined.http, name)).status).toBe(403);
  expect((await holdfast.cli(["runner", "list"])).stdout).toMatch(new RegExp(`${name} +disconnected .* work`));
  expect(await holdfast.cli(["runner", "forget", name])).toMatchObject({ code: 0 });
  expect(await listed(holdfast, name)).toBeUndefined();
  expect((await offer(confined.http, name)).status).toBe(201);
});

test("a confined token serves only its own agents", async () => {
  const name = runnerName();
  const makeAgent = () => holdfast.agent(trusting(name, ["work"]), calling(name, ["work"]));
  const [own, other] = [await makeAgent(), await makeAgent()];
  const work = localTool("work");
  await serve(holdfast, name, [work], await holdfast.token(["runner"], [own.name]));

  expect((await other.run()).warnings).toEqual([expect.stringContaining("not for this agent")]);
  await own.run();
  expect(work.calls.map(({ agent }) => agent)).toEqual([own.name]);
  expect(await listed(await holdfast.token(["read"], [other.name]), name)).toBeUndefined();
});

test("only an admin gives an agent a runner, or changes its risks", async () => {
  const agent = await holdfast.agent();
  const { http } = await holdfast.token(["write"]);
  const yaml = (risks) => `model: claude-haiku-4-5\nrunners:\n  box: {risks: {${risks}}}\n`;
  const commit = async (text) =>
    (await http.post(`/v1/agents/${agent.name}/commits`, { files: { "agent.yaml": text } })).status;

  expect(await commit(yaml(""))).toBe(403);
  await agent.commit({ "agent.yaml": yaml("") });
  expect(await commit(`${yaml("")}max_steps: 3\n`)).toBe(201);
  expect(await commit(yaml("shell: read_only"))).toBe(403);
});

test("a runner whose token is revoked gets no further call", async () => {
  const name = runnerName();
  const token = await holdfast.token(["runner"]);
  const work = localTool("work");
  const runner = await serve(holdfast, name, [work], token);
  const refusal = runner.served.catch((error) => error);
  const agent = await holdfast.agent(trusting(name, ["work"], { wait_s: 0 }), calling(name, ["work"]));

  await holdfast.http.delete(`/v1/tokens/${token.id}`);
  expect((await agent.run()).tool_calls).toMatchObject([{ status: "error" }]);
  expect(work.calls).toEqual([]);
  expect(await refusal).toMatchObject({ code: "unauthorized" });
});

test.each([
  ["falls silent", () => {}, "its heartbeat stopped"],
  ["answers with nonsense", (socket) => socket.send("{"), "it sent an invalid message"],
])("a runner that %s in a call leaves an unknown outcome", async (_, answer, reason) => {
  const name = runnerName();
  const agent = await holdfast.agent(trusting(name, ["work"]), calling(name, ["work"]));
  const socket = await openSocket(name, (await offer(holdfast.http, name, { heartbeat_s: 1 })).body.ticket);
  const heartbeat = setInterval(() => socket.send("ping"), 200);
  onTestFinished(() => clearInterval(heartbeat));
  socket.onmessage = ({ data }) => {
    if (data === "pong") return;
    clearInterval(heartbeat);
    answer(socket);
  };

  expect((await agent.run()).tool_calls).toMatchObject([
    { status: "unknown", output: expect.stringContaining(reason) },
  ]);
});

test("after a restart the runner connects again, an open call is unknown, and a waiting run still waits", async () => {
  const own = await startHoldfast();
  const [busy, disconnected] = [runnerName(), runnerName()];
  const [send, build] = [localTool("send", () => never), localTool("build")];
  await serve(own, busy, [send]);
  await (await serve(own, disconnected, [build])).stop();
  const open = await (await own.agent(trusting(busy, ["send"]), calling(busy, ["send"]))).start();
  const waiting = await (await own.agent(trusting(disconnected, ["build"]), calling(disconnected, ["build"]))).start();
  await expect.poll(() => send.calls).toHaveLength(1);
  await own.seen(waiting, "run.waiting");

  await own.restart();
  await serve(own, disconnected, [build]);

  expect((await own.ended(open)).tool_calls).toMatchObject([{ status: "unknown" }]);
  expect((await own.ended(waiting)).tool_calls).toMatchObject([{ status: "ok" }]);
  await expect.poll(() => listed(own, busy)).toMatchObject({ connected: true });
  expect(send.calls.map(({ signal }) => signal.aborted)).toEqual([true]);
});
