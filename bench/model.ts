import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { MODEL, NOTE, WORDS } from "./task.ts";

/** The list price of `MODEL`, kept apart from Holdfast's table so that the bill is a second opinion. */
const NANOS_A_TOKEN = { input: 1000, output: 5000 };
const BYTES_A_TOKEN = 4;

type Block = { type: "text"; text: string } | { type: "tool_use" } | { type: "tool_result"; content: string };
type Message = { role: "user" | "assistant"; content: Block[] };
type Event = { type: string; [field: string]: unknown };

export interface Model {
  url: string;
  /** What the provider has seen so far. */
  seen: { calls: number; billNanos: number; mostAtOnce: number };
  close(): void;
}

/** Anthropic's Messages API on loopback. It answers at once, unless the prompt says otherwise. */
export async function startModel(): Promise<Model> {
  const seen = { calls: 0, billNanos: 0, mostAtOnce: 0 };
  let inFlight = 0;

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const body = await text(request);
    const inputTokens = Math.ceil(body.length / BYTES_A_TOKEN);
    if (request.url?.includes("count_tokens")) {
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ input_tokens: inputTokens }));
      return;
    }

    const { delayMs, wantsNote } = readTask(JSON.parse(body).messages);
    seen.calls++;
    seen.billNanos += inputTokens * NANOS_A_TOKEN.input + WORDS.length * NANOS_A_TOKEN.output;
    seen.mostAtOnce = Math.max(seen.mostAtOnce, ++inFlight);
    if (delayMs > 0) await sleep(delayMs, undefined, { ref: false });
    inFlight--;

    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of eventsOf({ id: seen.calls, inputTokens, wantsNote }))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("The model has no port.");
  return { url: `http://127.0.0.1:${address.port}`, seen, close: () => server.close().closeAllConnections() };
}

/** Only a read that gave the note counts, so a side whose tool is broken never finishes. */
function readTask(messages: Message[]) {
  const blocks = messages.flatMap(({ role, content }) => (role === "user" ? content : []));
  const since = blocks.slice(blocks.findLastIndex(({ type }) => type === "text"));
  const prompt = since[0]?.type === "text" ? since[0].text : "";
  const reads = since.filter((block) => block.type === "tool_result" && block.content === NOTE.text).length;
  return {
    delayMs: Number(/Take (\d+) ms/.exec(prompt)?.[1] ?? 0),
    wantsNote: reads < Number(/Read the note (\d+) times/.exec(prompt)?.[1] ?? 0),
  };
}

function eventsOf({ id, inputTokens, wantsNote }: { id: number; inputTokens: number; wantsNote: boolean }): Event[] {
  const usage = { input_tokens: inputTokens, output_tokens: 1 };
  const block = wantsNote
    ? { type: "tool_use", id: `toolu_${id}`, name: "read_file", input: {} }
    : { type: "text", text: "" };
  const deltas = wantsNote
    ? [{ type: "input_json_delta", partial_json: JSON.stringify({ path: NOTE.path }) }]
    : WORDS.map((word) => ({ type: "text_delta", text: word }));
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model: MODEL, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: wantsNote ? "tool_use" : "end_turn" },
      usage: { output_tokens: WORDS.length },
    },
    { type: "message_stop" },
  ];
}
