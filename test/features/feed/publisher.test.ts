import * as fc from "fast-check";
import { expect, test } from "vitest";
import { eventsOf } from "../../../src/core/runs/steps/events.ts";
import { frameOf } from "../../../src/features/feed/frames.ts";
import { createPublisher } from "../../../src/features/feed/publisher.ts";

function publisher(isListening) {
  const seen = { due: [], asked: 0, batches: [] };
  const onStep = createPublisher({
    agent: "a",
    runs: { events: (steps, run) => eventsOf({ agent: "a", featureHooks: [] }, steps, run), labels: () => ({}) },
    later: (work) => seen.due.push(work),
    feed: () => ({
      hasListeners: async () => ++seen.asked > 0 && isListening,
      publish: async (_agent, frames) => seen.batches.push(frames) > 0,
    }),
  });
  const run = { request: {}, record: { id: "a.1" }, steps: [] };
  return { seen, step: (kind, seq = 0) => onStep(run, { kind, seq, at: 0 }), flush: () => seen.due.shift()() };
}

test("while nobody listens, any number of steps cost one question and no message", async () => {
  const { seen, step, flush } = publisher(false);
  step("text.delta");
  expect(seen.due).toEqual([]);

  for (let seq = 0; seq < 100; seq++) step("run.resumed", seq);
  await flush();
  expect(seen).toEqual({ due: [], asked: 1, batches: [] });
});

test("a burst is sent as one batch of bounded length", async () => {
  const { seen, step, flush } = publisher(true);
  for (let seq = 0; seq < 2000; seq++) step("run.resumed", seq);
  await flush();
  expect(seen.batches.map((frames) => frames.length)).toEqual([500]);
});

test("a frame is at most 32 KiB, whatever a tool was given", async () => {
  const wide = (value, width) => Object.fromEntries(Array.from({ length: width }, (_, key) => [key, value]));
  await fc.assert(
    fc.property(fc.jsonValue(), fc.nat(3000), (value, width) => {
      const frame = frameOf({ event: "tool.started", data: { name: "post", input: wide(value, width) } });
      expect(Buffer.byteLength(frame)).toBeLessThanOrEqual(32 * 1024);
      expect(JSON.parse(frame).data.name).toBe("post");
    }),
    { seed: 1, numRuns: 40 },
  );
});
