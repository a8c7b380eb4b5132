import { expect, test } from "vitest";
import { Tracing } from "../../../src/contract/tracing.ts";
import { NO_CHARGE } from "../../../src/core/budget/bounds.ts";
import { exportRuns } from "../../../src/features/traces/export.ts";

const MINUTE = 60_000;

/** A batch of helpers that has ended, each with a long answer. */
function batchOf(size) {
  const prompts = Array.from({ length: size }, (_, slot) => `Prompt ${slot}`);
  const request = { task: { kind: "helpers", prompts }, trigger: "helper", session: null, ancestors: [] };
  const calls = prompts.flatMap((_, slot) => {
    const call = { callId: `a.1/${slot}`, model: "anthropic/claude-haiku-4-5", slot };
    const parts = [{ type: "text", text: "茶".repeat(20_000) }];
    return [
      { kind: "model.started", ...call },
      { kind: "model.ended", ...call, parts, stop: "end", charge: NO_CHARGE },
    ];
  });
  const steps = [
    { kind: "run.accepted", model: "anthropic/claude-haiku-4-5" },
    ...calls,
    { kind: "run.ended", status: "succeeded" },
  ];
  return { record: { id: "a.1" }, request, steps: steps.map((step, seq) => ({ ...step, seq, at: seq })) };
}

async function exportOne({ run = batchOf(1), status = 200, now = 0, ...keys }) {
  const [posted, raised] = [[], []];
  const collector = Tracing.parse({ endpoint: "https://otel.example.com", protocol: "http/json", ...keys });
  await exportRuns([{ id: "a.1", at: 0 }], collector, {
    agent: "a",
    now: () => now,
    runs: { get: () => run },
    secrets: { read: async () => undefined },
    raise: (alert) => raised.push(alert),
    async fetch(url, { body }) {
      posted.push({ url: url.href, body });
      return new Response("{}", { status });
    },
  });
  return { posted, raised };
}

test("a large run goes in several requests, each small enough for a collector, and every span is in one", async () => {
  const { posted } = await exportOne({ run: batchOf(300), include_content: true });
  const spans = posted.flatMap(({ body }) => JSON.parse(Buffer.from(body)).resourceSpans[0].scopeSpans[0].spans);
  expect(Math.max(...posted.map(({ body }) => body.length))).toBeLessThan(4 * 2 ** 20);
  expect(spans).toHaveLength(301);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(301);
});

test("a collector that is down is retried for an hour, and then raises an alert", async () => {
  await expect(exportOne({ status: 503, now: 59 * MINUTE })).rejects.toThrow("HTTP 503");
  expect((await exportOne({ status: 503, now: 61 * MINUTE })).raised).toMatchObject([{ type: "delivery.failed" }]);
});

test("a secret that is not set raises an alert at once, and nothing is sent without it", async () => {
  expect(await exportOne({ headers: { "x-key": "${secrets.OTEL_KEY}" } })).toMatchObject({
    posted: [],
    raised: [{ message: expect.stringContaining("OTEL_KEY is not set") }],
  });
});

test("a run that has been erased sends nothing", async () => {
  expect(await exportOne({ run: null })).toEqual({ posted: [], raised: [] });
});

test.each([
  ["/v1", "/v1/traces"],
  ["/v1/traces/", "/v1/traces"],
  ["/api/otel?team=a", "/api/otel/v1/traces?team=a"],
])("the endpoint %s posts to %s", async (written, path) => {
  const { posted } = await exportOne({ endpoint: `https://otel.example.com${written}` });
  expect(posted).toMatchObject([{ url: `https://otel.example.com${path}` }]);
});
