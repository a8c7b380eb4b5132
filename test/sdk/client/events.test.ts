import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../../src/sdk/client/index.ts";

const EVENTS = [
  { id: 1, event: "run.started", data: { id: "r" } },
  { id: 2, event: "text.delta", data: { text: "Grüße 👋\n" } },
  { id: 5, event: "added.later", data: {} },
  { id: 6, event: "run.ended", data: { status: "succeeded" } },
];
const NO_DELAY = { retryDelaysMs: [0, 0, 0] };

const wire = (events) =>
  Buffer.from(
    events
      .map(({ id, event, data }) => `: alive\n\nevent: ${event}\nid: ${id}\ndata: ${JSON.stringify(data)}\n\n`)
      .join(""),
  );

/** The events after the request's Last-Event-ID, a byte at a time, cut off after `bytes`. */
function streamFor({ headers }, { bytes = Infinity, breaks = false, onCancel = () => {} } = {}) {
  const after = Number(headers.get("last-event-id"));
  const left = [...wire(EVENTS.filter(({ id }) => id > after)).subarray(0, bytes)];
  const body = new ReadableStream({
    pull(controller) {
      if (left.length > 0) controller.enqueue(Uint8Array.of(left.shift()));
      else if (breaks) controller.error(new TypeError("terminated"));
      else controller.close();
    },
    cancel: onCancel,
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

const clientOf = (answer) =>
  createClient({ url: "http://holdfast.test", token: "t", fetch: async (_, init) => answer(init) });
const errorResponse = (status, code) => Response.json({ error: { code, message: "No." } }, { status });

test("wherever and however often the connection drops, each event comes once and in order", async () => {
  const cut = fc.record({ bytes: fc.nat(wire(EVENTS).length), breaks: fc.boolean() });
  const property = fc.asyncProperty(fc.array(cut, { maxLength: 8 }), async ([...cuts]) => {
    const client = clientOf((init) => streamFor(init, cuts.shift()));
    expect(await Array.fromAsync(client.events("r", NO_DELAY))).toEqual(EVENTS);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("the event stream recovers from a server that is temporarily down or failing", async () => {
  const answers = [
    (init) => streamFor(init, { bytes: 80 }),
    () => Promise.reject(new TypeError("fetch failed")),
    () => new Response("Bad gateway", { status: 502 }),
    streamFor,
  ];
  const client = clientOf((init) => answers.shift()(init));
  expect(await Array.fromAsync(client.events("r", NO_DELAY))).toEqual(EVENTS);
});

test("the event stream gives up on a server that stays down", async () => {
  let tries = 0;
  const client = clientOf(() => {
    tries++;
    throw new TypeError("fetch failed");
  });
  await expect(client.events("r", NO_DELAY).next()).rejects.toMatchObject({ code: "unreachable" });
  expect(tries).toBe(4);
});

test.each([
  ["not_found", () => errorResponse(404, "not_found")],
  ["unexpected_reply", () => new Response("<html>")],
])("%s is thrown without a retry", async (code, answer) => {
  const answers = [answer, streamFor];
  const client = clientOf((init) => answers.shift()(init));
  await expect(client.events("r", NO_DELAY).next()).rejects.toMatchObject({ code });
});

test("leaving the loop closes the connection", async () => {
  let closed = false;
  const onCancel = () => {
    closed = true;
  };
  for await (const _ of clientOf((init) => streamFor(init, { onCancel })).events("r")) break;
  expect(closed).toBe(true);
});

test("a signal interrupts the delay between retries", async () => {
  const stop = new AbortController();
  const client = clientOf(() => {
    setTimeout(() => stop.abort(new Error("enough")));
    return errorResponse(500, "internal");
  });
  await expect(client.events("r", { signal: stop.signal, retryDelaysMs: [1e9] }).next()).rejects.toThrow("enough");
});

test("a cancellation that is never confirmed says that the run may still be running", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const client = clientOf(() => Promise.reject(new TypeError("fetch failed")));
  const outcome = client.follow("r", { signal: AbortSignal.abort() }).catch((error) => error);
  await vi.advanceTimersByTimeAsync(5000);
  expect(await outcome).toMatchObject({ code: "not_cancelled" });
});
