import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { followFeed } from "../../../src/sdk/client/feed.ts";
import { sharedHoldfast, startHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

async function listen(token = holdfast.adminToken, url = holdfast.url) {
  const received = { events: [], status: "" };
  const onEvent = (event) => received.events.push(event);
  onTestFinished(followFeed({ url, token, onEvent, onStatus: (status) => (received.status = status) }));
  await expect.poll(() => received.status).toBe("live");
  return received;
}

const namesFor = (received, run) => received.events.filter(({ run_id }) => run_id === run.id).map(({ event }) => event);

/** The status of a WebSocket handshake with these headers. */
async function handshake(headers) {
  const upgrade = { connection: "upgrade", upgrade: "websocket", "sec-websocket-version": "13" };
  const sent = request(`${holdfast.url}/v1/events`, {
    headers: { ...upgrade, "sec-websocket-key": Buffer.alloc(16).toString("base64"), ...headers },
  }).end();
  const [response] = await Promise.race([once(sent, "upgrade"), once(sent, "response")]);
  response.socket.destroy();
  return response.statusCode;
}

test("a listener receives a run's events in order, without deltas, and with long texts cut short", async () => {
  const agent = await holdfast.agent({}, "word ".repeat(400));
  await agent.run("Nobody hears this one.");
  const received = await listen();
  const run = await agent.run();

  await expect
    .poll(() => namesFor(received, run))
    .toEqual(["run.started", "model.started", "model.ended", "run.ended"]);
  const ended = received.events.findLast(({ run_id }) => run_id === run.id);
  expect(ended).toMatchObject({ agent: agent.name, data: { status: "succeeded", cost_usd: run.cost_usd } });
  expect(ended.data.output).toBe(`${run.output.slice(0, 500)}…`);
});

test("a confined token receives the events only of its own agents", async () => {
  const [mine, other] = await Promise.all([holdfast.agent(), holdfast.agent()]);
  const [confined, all] = [await listen((await holdfast.token(["read"], [mine.name])).token), await listen()];

  const hidden = await other.run();
  await expect.poll(() => namesFor(all, hidden)).toContain("run.ended");
  const shown = await mine.run();
  await expect.poll(() => namesFor(confined, shown)).toContain("run.ended");
  expect(new Set(confined.events.map(({ agent }) => agent))).toEqual(new Set([mine.name]));
});

test("a revoked token's socket is closed", async () => {
  const agent = await holdfast.agent();
  const { id, token } = await holdfast.token(["read"]);
  const received = await listen(token);
  await holdfast.http.delete(`/v1/tokens/${id}`);

  await expect.poll(() => agent.run().then(() => received.status), { interval: 250 }).toBe("revoked");
});

test("where nothing happens, the Cron Trigger closes it", async () => {
  const quiet = await startHoldfast();
  const { id, token } = await quiet.token(["read"]);
  const received = await listen(token, quiet.url);
  await quiet.http.delete(`/v1/tokens/${id}`);

  await expect.poll(() => quiet.cron().then(() => received.status), { interval: 250 }).toBe("revoked");
});

test("the handshake needs a token that may read, and a page of an allowed origin", async () => {
  const offer = (token) => ({ "sec-websocket-protocol": `holdfast, bearer.${token}` });

  expect(await handshake({})).toBe(401);
  expect(await handshake(offer("wrong%"))).toBe(401);
  expect(await handshake(offer((await holdfast.token(["run"])).token))).toBe(403);
  expect(await handshake({ ...offer(holdfast.adminToken), origin: "https://other.example" })).toBe(403);
  expect(await handshake({ ...offer(holdfast.adminToken), origin: holdfast.url })).toBe(101);
  expect(await handshake({ authorization: `Bearer ${holdfast.adminToken}` })).toBe(101);
  expect((await holdfast.http.get("/v1/events")).body.error.message).toContain("WebSocket");
});
