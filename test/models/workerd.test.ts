import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, expect, test } from "vitest";
import { connectionTo, mockConversation, PROTOCOLS } from "./harness.ts";

const WORKER = `
import { sendRequest } from "./send.ts";
export default {
  async fetch(request) {
    const { cancels, ...options } = await request.json();
    const cancel = new AbortController();
    const onEvent = ({ type }) => cancels && type === "text" && setTimeout(() => cancel.abort());
    const outcome = await sendRequest({ ...options, signal: cancel.signal, onEvent });
    // The request stays open, so that only the cancel can have closed the provider's socket.
    return new Response(new ReadableStream({
      async start(stream) {
        stream.enqueue(new TextEncoder().encode(JSON.stringify(outcome)));
        if (cancels) await scheduler.wait(60_000);
        stream.close();
      },
    }), { headers: { "content-type": "text/event-stream" } });
  },
};`;

const { outputFiles } = await build({
  stdin: { contents: WORKER, resolveDir: `${import.meta.dirname}/../../src/models` },
  bundle: true,
  write: false,
  format: "esm",
  conditions: ["workerd", "worker", "browser"],
  external: ["node:*"],
});
const workerd = new Miniflare(
  convertV4MiniflareOptions({
    modules: true,
    script: outputFiles[0].text,
    compatibilityDate: "2026-12-01",
    compatibilityFlags: ["nodejs_compat"],
    host: "127.0.0.1",
    cf: false,
  }),
);
const url = await workerd.ready;
afterAll(() => workerd.dispose());

async function callInWorkerd(protocol, reply, options = {}) {
  const { script, bodyOf } = mockConversation(protocol, reply);
  const body = JSON.stringify({ connection: connectionTo(protocol), body: bodyOf(), ...options });
  const reader = (await fetch(url, { method: "POST", body })).body.getReader();
  const outcome = JSON.parse(Buffer.from((await reader.read()).value).toString());
  await script.calls[0].ended;
  await reader.cancel();
  return { ...outcome, state: script.calls[0].state };
}

test.each(PROTOCOLS)(
  "in workerd, %s answers, fails and cancels over one shared client",
  async (protocol) => {
    const text = "Half of this.";
    expect(await callInWorkerd(protocol, text)).toMatchObject({ kind: "answered", parts: [{ text }] });
    expect(await callInWorkerd(protocol, { error: { status: 529 } })).toMatchObject({
      fault: "transient",
      billable: false,
    });
    expect(await callInWorkerd(protocol, { drop: true })).toMatchObject({ fault: "transient", billable: true });
    expect(await callInWorkerd(protocol, { text, drop: "text" })).toMatchObject({ fault: "transient", billable: true });
    expect(await callInWorkerd(protocol, { text, stall: {} }, { cancels: true })).toMatchObject({
      billable: true,
      state: "hung_up",
    });
  },
  30_000,
);
